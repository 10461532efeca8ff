export const SETTINGS_FILE = 'lanes.yaml';

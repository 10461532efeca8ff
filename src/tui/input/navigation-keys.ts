import type { Cockpit } from '../model/cockpit.ts';
import { taskCounts } from '../model/summary.ts';
import { TABS } from '../model/tabs.ts';
import type { Binding } from './keys.ts';
import { field } from './prompt.ts';

/** With the list out of sight, the keys that move in it scroll the pane. */
function move(cockpit: Cockpit, by: number): void {
  if (cockpit.isZoomed || cockpit.isHelpOpen) cockpit.pane.move(by);
  else cockpit.list.move(by);
}

function openTab(cockpit: Cockpit, index: number): void {
  cockpit.list.select();
  cockpit.isHelpOpen = false;
  cockpit.tab = TABS.at(index % TABS.length) ?? 'Log';
}

function scroll(cockpit: Cockpit, by: number): void {
  cockpit.list.select();
  cockpit.pane.scroll(by);
}

const hasLane = ({ list }: Cockpit): boolean => list.selected !== undefined;
const isBackward = (key: string): boolean =>
  ['k', 'up', 'g', 'home', 'h', 'left', 'shift-tab', 'K', 'pageup', 'ctrl-u', 'N'].includes(key);
const direction = (key: string): number => (isBackward(key) ? -1 : 1);

/** The keys that change only what is shown. */
export const NAVIGATION_KEYS: Binding[] = [
  {
    keys: ['j', 'k', 'down', 'up'],
    help: ['↑ ↓ k j', 'Select a lane; when zoomed, scroll'],
    press: ({ cockpit }, key) => move(cockpit, direction(key)),
  },
  {
    keys: ['g', 'G', 'home', 'end'],
    help: ['g G', 'To the first, to the last'],
    press: ({ cockpit }, key) => move(cockpit, direction(key) * Infinity),
  },
  {
    keys: ['!'],
    help: ['!', 'Select the next lane that needs you'],
    hint: ['!', 'next for you'],
    isSettling: true,
    applies: ({ snapshot, list }) =>
      snapshot.needsAttention.size > Number(snapshot.needsAttention.has(list.selected?.id ?? '')),
    press: ({ cockpit, operations }) => cockpit.list.moveToNextOf(operations.waitingForUser()),
  },
  {
    keys: ['tab', 'shift-tab', 'left', 'right', 'h', 'l'],
    help: ['← → Tab', 'Previous tab, next tab'],
    hint: ['←→', 'tabs'],
    applies: hasLane,
    press: ({ cockpit }, key) => openTab(cockpit, TABS.indexOf(cockpit.tab) + direction(key)),
  },
  {
    keys: TABS.map((_, index) => String(index + 1)),
    help: [`1-${TABS.length}`, 'Open that tab'],
    press: ({ cockpit }, key) => openTab(cockpit, Number(key) - 1),
  },
  {
    keys: ['enter'],
    help: ['Enter', 'Zoom: give the pane the whole screen'],
    hint: ['enter', 'zoom'],
    applies: hasLane,
    press({ cockpit }) {
      cockpit.list.select();
      cockpit.isZoomed = !cockpit.isZoomed;
    },
  },
  {
    keys: ['enter'],
    help: ['Enter', "On a group's row: open it, or fold it"],
    hint: ['enter', 'open/fold'],
    isSettling: true,
    applies: ({ list }) => list.selectedGroup !== undefined,
    press: ({ cockpit }) => cockpit.list.toggleGroup(),
  },
  {
    keys: ['K', 'J'],
    help: ['K J', 'Scroll the pane by a line'],
    press: ({ cockpit }, key) => scroll(cockpit, direction(key)),
  },
  {
    keys: ['pageup', 'pagedown', 'ctrl-u', 'ctrl-d', ' '],
    help: ['PgUp PgDn', 'Scroll it by a page; also Ctrl-U, Ctrl-D'],
    press: ({ cockpit }, key) => scroll(cockpit, direction(key) * Math.max(1, cockpit.pane.viewport.height - 1)),
  },
  {
    keys: ['F'],
    help: ['F', 'Follow the log again'],
    hint: ['F', 'follow'],
    isShownFirst: true,
    applies: ({ pager }) => pager.grows && !pager.isFollowing,
    press: ({ cockpit }) => cockpit.pager.follow(),
  },
  {
    keys: ['/'],
    help: ['/', 'Search the pane'],
    hint: ['/', 'search'],
    applies: hasLane,
    press({ cockpit }) {
      cockpit.list.select();
      cockpit.prompt = field('Search', 'text to find in the pane', (text) =>
        text ? cockpit.pane.search(text) : cockpit.pane.endSearch(),
      );
    },
  },
  {
    keys: ['n', 'N'],
    help: ['n N', 'Next match, previous match'],
    hint: ['n/N', 'next match'],
    isShownFirst: true,
    applies: ({ pane }) => pane.query !== '',
    press: ({ cockpit }, key) => cockpit.pane.nextMatch(direction(key)),
  },
  {
    keys: ['f'],
    help: ['f', 'Filter by id, title, state or path'],
    hint: ['f', 'filter'],
    applies: ({ snapshot }) => taskCounts(snapshot).all > 0,
    press({ cockpit }) {
      const onEdit = (text: string): void => cockpit.list.filterBy(text);
      cockpit.prompt = { ...field('Filter', 'id, title, state or path', onEdit, cockpit.list.filter), onEdit };
    },
  },
  {
    keys: ['escape'],
    help: ['Esc', 'Close the help, search, zoom, filter or group'],
    hint: ['esc', 'back'],
    isShownFirst: true,
    applies: ({ isHelpOpen, pane, isZoomed, list }) =>
      Boolean(isHelpOpen || pane.query || isZoomed || list.filter || list.parent),
    press({ cockpit }) {
      if (cockpit.pane.query) cockpit.pane.endSearch();
      else if (cockpit.isHelpOpen) cockpit.isHelpOpen = false;
      else if (cockpit.isZoomed) cockpit.isZoomed = false;
      else if (cockpit.list.filter) cockpit.list.filterBy('');
      else cockpit.list.toggleGroup();
    },
  },
  { keys: ['ctrl-l'], help: ['Ctrl-L', 'Redraw the screen'], press: ({ redraw }) => redraw() },
  {
    keys: ['?'],
    help: ['?', 'This help'],
    press({ cockpit }) {
      cockpit.isHelpOpen = !cockpit.isHelpOpen;
    },
  },
];

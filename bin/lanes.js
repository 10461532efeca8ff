#!/usr/bin/env node
import '../dist/lanes.mjs';

#!/usr/bin/env node
import '../dist/whole.mjs';

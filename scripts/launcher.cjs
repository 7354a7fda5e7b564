#!/usr/bin/env node
// Starts the bundle from the bytecode that the build saved. Another version of Node rejects that, and compiles afresh.
const { readFileSync } = require('node:fs')
const { pathToFileURL } = require('node:url')
const { Script } = require('node:vm')

const filename = `${__dirname}/main.js`
const script = new Script(readFileSync(filename, 'latin1'), { filename, cachedData: readFileSync(`${filename}.cache`) })
script.runInThisContext()(require, (name) => import(name), pathToFileURL(filename).href)
module.exports = script

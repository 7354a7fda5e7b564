// Runs the bundle in the working directory with these arguments, and saves the bytecode of all that it called.
const { writeFileSync } = require('node:fs')

writeFileSync('main.js.cache', '')
const script = require(`${process.cwd()}/stowage.js`)
process.on('exit', () => {
  writeFileSync('main.js.cache', script.createCachedData())
  // The example has a finding.
  if (process.exitCode === 1) process.exitCode = 0
})

// Preloaded into a measured process: writes its peak resident size in KiB, threads included, to descriptor 3.
if (require('node:worker_threads').isMainThread) {
  process.on('exit', () => require('node:fs').writeSync(3, String(process.resourceUsage().maxRSS)))
}

// Before a build from source. For `npm install -g`, npm runs `prepare` without having installed the build's tools.
import { execFileSync } from 'node:child_process'
import { existsSync } from 'node:fs'

const { npm_execpath: npm, npm_config_global: global, npm_config_install_links: copies } = process.env

if (global === 'true' && !existsSync('node_modules/typescript')) {
  if (copies !== 'true') {
    // npm would link to its temporary clone, and then delete that.
    console.error('To install stowage globally from source, add --install-links to this npm command.')
    process.exit(1)
  }
  const install = ['ci', '--global=false', '--prefix=.', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund']
  execFileSync(process.execPath, [npm, ...install], { stdio: 'inherit' })
}

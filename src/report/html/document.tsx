import { renderToString } from 'preact-render-to-string'
import { printable } from '../printable.js'
import type { PageData } from './page-data.js'

// scripts/bundle.js makes these from app/.
declare const PAGE_SCRIPT: string
declare const PAGE_SCRIPT_HASH: string
declare const PAGE_STYLE: string
declare const PAGE_STYLE_HASH: string

/** The data as JSON for a `<script>` element. `<` is escaped, so that no text can end the element or open a comment. */
function embedded(report: PageData): string {
  const json = JSON.stringify(report, (_, value) => (typeof value === 'string' ? printable(value) : value))
  return json.replaceAll('<', '\\u003c')
}

/** The whole HTML file. Its content security policy allows only its own script and style, and no loading. */
export function documentOf(report: PageData): string {
  const policy = [
    "default-src 'none'",
    `script-src '${PAGE_SCRIPT_HASH}'`,
    `style-src '${PAGE_STYLE_HASH}'`,
    'img-src data:',
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ]
  const verdict = printable(report.verdict)
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
${renderToString(<title>{`stowage ${report.command}: ${verdict}`}</title>)}
<style>${PAGE_STYLE}</style>
${renderToString(<noscript>{verdict} The rest of this report needs JavaScript.</noscript>)}
<div id="page"></div>
<script type="application/json" id="report">${embedded(report)}</script>
<script>${PAGE_SCRIPT}</script>
</html>
`
}

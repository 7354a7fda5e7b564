// The entry point of the script in the HTML report.
import { render } from 'preact'
import { App } from './app.js'

const report = JSON.parse(document.getElementById('report')?.textContent ?? '')
render(<App report={report} />, document.getElementById('page') as HTMLElement)

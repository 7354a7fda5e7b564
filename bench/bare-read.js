// The least that reading a dump can cost: its bytes, and JSON.parse of each item. It relies on kubectl's indentation.
import { createReadStream } from 'node:fs'

const [START, END] = ['\n        {', '\n        }']
let rest = ''
let items = 0
for await (const chunk of createReadStream(process.argv[2], { encoding: 'utf8', highWaterMark: 100 * 1024 })) {
  rest += chunk
  for (let end = rest.indexOf(END); end >= 0; end = rest.indexOf(END)) {
    if (JSON.parse(rest.slice(rest.indexOf(START), end + END.length)).kind) items++
    rest = rest.slice(end + END.length)
  }
}
console.log(JSON.stringify({ items }))

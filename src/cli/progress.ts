/** The delay before progress is shown, so that a quick command shows nothing. */
const DELAY_MILLISECONDS = 300
const REDRAW_MILLISECONDS = 100
const BAR_WIDTH = 24

/** The part of an output stream that the status line uses. */
interface Screen {
  readonly isTTY?: boolean
  readonly columns?: number
  write(text: string): unknown
}

/**
 * A line on a terminal that is drawn over. The work may be synchronous, so there is no timer. Nor is the cursor
 * hidden: to show it again would take a handler for Ctrl-C, which could not run until the work was done.
 */
function statusLine(screen: Screen) {
  const canRedraw = screen.isTTY && process.env.TERM !== 'dumb'
  let nextDrawAt = canRedraw ? performance.now() + DELAY_MILLISECONDS : Number.POSITIVE_INFINITY
  let isShown = false
  const draw = (text: string) => {
    // A line that wrapped could not be drawn over.
    screen.write(`\r${text.slice(0, (screen.columns || 80) - 1)}\u001b[K`)
    isShown = text !== ''
  }
  return {
    say(text: string): void {
      if (performance.now() < nextDrawAt) return
      nextDrawAt = performance.now() + REDRAW_MILLISECONDS
      draw(text)
    },
    stop(): void {
      if (isShown) draw('')
    },
  }
}

/** Runs `work`, and shows its progress messages on a terminal if it takes long. */
export async function withProgress<T>(work: (say: (text: string) => void) => Promise<T>): Promise<T> {
  const { say, stop } = statusLine(process.stderr)
  try {
    return await work(say)
  } finally {
    stop()
  }
}

export function progressBar(label: string, screen: Screen = process.stderr) {
  const { say, stop } = statusLine(screen)
  return {
    update(done: number, total: number): void {
      const filled = Math.floor((BAR_WIDTH * done) / Math.max(total, done, 1))
      say(`${label} ${done}/${total} [${'#'.repeat(filled).padEnd(BAR_WIDTH, '-')}]`)
    },
    stop,
  }
}

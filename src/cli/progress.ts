/** Long enough that a quick command shows nothing. */
const PATIENCE_MILLISECONDS = 300
const REDRAW_MILLISECONDS = 100
const BAR_WIDTH = 24

type Screen = Pick<NodeJS.WriteStream, 'isTTY' | 'columns' | 'write'>

function canRedraw(screen: Screen): boolean {
  return screen.isTTY && process.env.TERM !== 'dumb'
}

/** Runs `work`, and on a terminal shows the last thing that it said while it takes long. */
export async function withProgress<T>(work: (say: (text: string) => void) => Promise<T>): Promise<T> {
  if (!canRedraw(process.stderr)) return work(() => {})
  // On Ctrl-C the spinner shows the cursor again, and exits 130.
  const { default: createSpinner } = await import('yocto-spinner')
  const spinner = createSpinner()
  const showFrom = performance.now() + PATIENCE_MILLISECONDS
  try {
    return await work((text) => {
      spinner.text = text
      if (!spinner.isSpinning && performance.now() > showFrom) spinner.start()
    })
  } finally {
    spinner.stop()
  }
}

interface ProgressBar {
  update(done: number, total: number): void
  stop(): void
}

/**
 * For synchronous work, so it uses no timer. Nor does it hide the cursor: to show it again would take a handler for
 * Ctrl-C, which could not run until the work was done.
 */
export function progressBar(label: string, screen: Screen = process.stderr): ProgressBar {
  let nextDrawAt = canRedraw(screen) ? performance.now() + PATIENCE_MILLISECONDS : Number.POSITIVE_INFINITY
  let isShown = false
  const show = (line: string) => {
    // A line that wrapped could not be drawn over.
    screen.write(`\r${line.slice(0, (screen.columns || 80) - 1)}\u001b[K`)
    isShown = line !== ''
  }
  return {
    update(done, total) {
      if (performance.now() < nextDrawAt) return
      nextDrawAt = performance.now() + REDRAW_MILLISECONDS
      const filled = Math.floor((BAR_WIDTH * done) / Math.max(total, done, 1))
      show(`${label} ${done}/${total} [${'#'.repeat(filled).padEnd(BAR_WIDTH, '-')}]`)
    },
    stop() {
      if (isShown) show('')
    },
  }
}

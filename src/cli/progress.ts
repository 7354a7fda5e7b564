/** Long enough that a quick command shows nothing, and loads nothing. */
const PATIENCE_MILLISECONDS = 300

/** Runs `work`, and on a terminal shows the last thing that it said while it takes long. */
export async function withProgress<T>(work: (say: (text: string) => void) => Promise<T>): Promise<T> {
  if (!process.stderr.isTTY) return work(() => {})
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

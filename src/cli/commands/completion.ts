import { Argument, Command } from 'commander'
import { examplesAndExits } from '../flags.js'
import { print } from '../output.js'

const SHELLS = {
  bash: async () => (await import('../completion/bash.js')).bashScript,
  zsh: async () => (await import('../completion/zsh.js')).zshScript,
  fish: async () => (await import('../completion/fish.js')).fishScript,
}

async function run(shell: keyof typeof SHELLS, _flags: object, { parent }: Command): Promise<void> {
  const { grammarOf } = await import('../completion/grammar.js')
  const script = await SHELLS[shell]()
  await print(script(grammarOf(parent as Command)))
}

const EXAMPLES = [
  'source <(stowage completion bash)    # in ~/.bashrc',
  'source <(stowage completion zsh)     # in ~/.zshrc, after compinit',
  'stowage completion fish > ~/.config/fish/completions/stowage.fish',
]

export function completionCommand(): Command {
  return new Command('completion')
    .description('Print a script that completes commands, flags and their values in your shell.')
    .addArgument(new Argument('<shell>', 'the shell to write it for').choices(Object.keys(SHELLS)))
    .addHelpText('after', examplesAndExits(EXAMPLES))
    .action(run)
}

import type { ASTNode } from '@marcbachmann/cel-js'

const LOOPS = ['all', 'exists', 'exists_one', 'map', 'filter']

const rewriteAll = (nodes: readonly ASTNode[]) => nodes.map(rewrite).join(', ')
const lengthOf = (node: ASTNode) => node.end - node.start

function rewriteMethod(name: string, receiver: ASTNode, args: readonly ASTNode[]): string {
  if (LOOPS.includes(name)) {
    const bodyLength = args.reduce((length, arg) => length + lengthOf(arg), 0)
    return `charged(${rewrite(receiver)}, ${bodyLength}).${name}(${rewriteAll(args)})`
  }
  if (name === 'matches') return `matchesRe2(${rewriteAll([receiver, ...args])})`
  return `charged(${rewrite(receiver)}.${name}(${rewriteAll(args)}), 1)`
}

/**
 * Rewrites a CEL expression so that the CEL library evaluates it as Kubernetes does. Whatever loops or can grow is
 * wrapped in `charged`, which enforces the cost limit. Every operation is parenthesised.
 */
export function rewrite(node: ASTNode): string {
  switch (node.op) {
    case 'value':
      return node.input.slice(node.start, node.end)
    case 'id':
      return node.args
    case '.':
    case '.?':
      return `${rewrite(node.args[0])}${node.op}${node.args[1]}`
    case '[]':
    case '[?]':
      return `${rewrite(node.args[0])}${node.op.slice(0, -1)}${rewrite(node.args[1])}]`
    case 'list':
      return `[${rewriteAll(node.args)}]`
    case 'map':
      return `{${node.args.map(([key, value]) => `${rewrite(key)}: ${rewrite(value)}`).join(', ')}}`
    case '!_':
    case '-_':
      return `(${node.op[0]}${rewrite(node.args)})`
    case '?:':
      return `(${rewrite(node.args[0])} ? ${rewrite(node.args[1])} : ${rewrite(node.args[2])})`
    case 'rcall':
      return rewriteMethod(...node.args)
    case 'call': {
      const [name, args] = node.args
      const [field] = args
      // The library's own `has` takes no index in its argument.
      if (name === 'has' && field?.op === '.') return `${rewrite(field.args[0])}.?${field.args[1]}.hasValue()`
      return `${name === 'matches' ? 'matchesRe2' : name}(${rewriteAll(args)})`
    }
    case 'in':
      return `(${rewrite(node.args[0])} in listed(${rewrite(node.args[1])}))`
    case '==': {
      const [left, right] = node.args
      return `(${right.op === 'value' && right.args !== null ? `plain(${rewrite(left)})` : rewrite(left)} == ${rewrite(right)})`
    }
    case '+':
      return `charged(${rewrite(node.args[0])} + ${rewrite(node.args[1])}, 1)`
    default:
      return `(${rewrite(node.args[0])} ${node.op} ${rewrite(node.args[1])})`
  }
}

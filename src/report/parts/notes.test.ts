import { expect, test } from 'vitest'
import { strong } from '../document/model.js'
import { asText } from '../document/text.js'
import { GIST } from '../document/views.js'
import { noteBlocks } from './notes.js'

const textOf = (notes, subjects, view = GIST) =>
  asText({ verdict: strong('.'), blocks: noteBlocks({ notes, doubts: [] }, subjects) }, undefined, view)
const web = { namespace: 'shop', name: 'web' }
const inferred = 'The dump lacks 9 owners: Deployment a/b, Deployment a/c and 7 more.'

test.each([
  [false, 'skipped-files', 'Skipped 1 file of the dump with nothing: a.json.', [web]],
  [true, 'skipped-files', 'Skipped 1 file with nothing: a.json.', [web]],
  [true, 'suspended', 'Job shop/web is suspended.', [web]],
  [true, 'paused', 'Deployment shop/web is paused.', [{ ...web, name: 'web-5d9f-1' }]],
  [false, 'suspended', 'Job shop/website is suspended.', [web]],
  [true, 'suspended', 'Job shop/other is suspended.', undefined],
  [true, 'inferred-owner', inferred, [web]],
  [false, 'inferred-owner', inferred, [{ ...web, change: 'new' }]],
  [true, 'managed-cluster', 'The cluster is taken to be EKS.', [web]],
  [false, 'managed-cluster', 'The cluster is taken to be EKS.', []],
  [true, 'of-a-new-kind', 'Job shop/other is odd.', [web]],
])('it is %s that plain text shows the note %s "%s" in an answer about %j', (isShown, code, message, subjects) => {
  const text = textOf([{ code, message }], subjects)
  expect([text.includes(message), text.includes('1 note; --notes lists it.')]).toEqual([isShown, !isShown])
})

test('--notes lists every one, however many', () => {
  const notes = Array.from({ length: 40 }, (_, index) => ({
    code: index % 2 ? 'assumed-kinds' : 'other',
    message: `${index}.`,
  }))
  expect(textOf(notes, [web])).toContain('34 more notes; --notes lists them.')
  expect(textOf(notes, [web], { wide: true, notes: false })).toContain('20 more notes')
  expect(textOf(notes, [web], { wide: false, notes: true }).match(/^ {2}- /gm)).toHaveLength(40)
})

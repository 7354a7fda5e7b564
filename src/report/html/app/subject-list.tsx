import { groupBy } from '../../../kube/collections.js'
import { ToneBadge } from './icons.js'
import { Listbox, option } from './listbox.js'
import { usePages } from './pages.js'
import { at, useView } from './view.js'

function Entry({ index }: { index: number }) {
  const { report, pickedSubject } = useView()
  const { tone, kind, name, tally, outcome } = at(report.subjects, index)
  return (
    <div class="entry" {...option('subject', index, pickedSubject)}>
      <ToneBadge tone={tone} />
      <strong>{name}</strong>
      <span class="tally">{tally}</span>
      <span class="outcome">
        {kind} · {outcome}
      </span>
    </div>
  )
}

/** The list of results, from which the reader picks a workload, pod, drain or trial. */
export function SubjectList() {
  const { report, matches, pickedSubject, pickSubject } = useView()
  const indexes = matches.subjects
  const { shown, pager } = usePages(indexes, 40, 'results', indexes.indexOf(pickedSubject ?? -1))
  const groups = groupBy(shown, (index) => at(report.subjects, index).group)
  return (
    <section class="card subjects" aria-label="Results">
      {indexes.length === 0 ? (
        <p class="empty">{matches.query ? 'No result matches the search.' : 'Nothing is affected.'}</p>
      ) : (
        <Listbox
          label="Results"
          class="entries"
          prefix="subject"
          indexes={indexes}
          picked={pickedSubject}
          onPick={pickSubject}
        >
          {[...groups].map(([group, members]) => (
            // biome-ignore lint/a11y/useSemanticElements: a fieldset is for form controls, and these are options
            <div key={group} role="group" aria-label={group}>
              <p class="eyebrow" aria-hidden="true">
                {group}
              </p>
              {members.map((index) => (
                <Entry key={index} index={index} />
              ))}
            </div>
          ))}
        </Listbox>
      )}
      {pager}
    </section>
  )
}

import { groupBy } from '../../../kube/collections.js'
import { ToneBadge } from './icons.js'
import { Listbox, option } from './listbox.js'
import { usePages } from './pages.js'
import { at, useView } from './view.js'

function Entry({ place }: { place: number }) {
  const { report, pickedSubject } = useView()
  const { tone, kind, name, tally, outcome } = at(report.subjects, place)
  return (
    <div class="entry" {...option('subject', place, pickedSubject)}>
      <ToneBadge tone={tone} />
      <strong>{name}</strong>
      <span class="tally">{tally}</span>
      <span class="outcome">
        {kind} · {outcome}
      </span>
    </div>
  )
}

export function SubjectList() {
  const { report, matches, pickedSubject, pickSubject } = useView()
  const places = matches.subjects
  const { shown, pager } = usePages(places, 40, 'results', places.indexOf(pickedSubject ?? -1))
  const groups = groupBy(shown, (place) => at(report.subjects, place).group)
  return (
    <section class="card subjects" aria-label="Results">
      {places.length === 0 ? (
        <p class="empty">{matches.query ? 'No result matches the search.' : 'Nothing is affected.'}</p>
      ) : (
        <Listbox
          label="Results"
          class="entries"
          prefix="subject"
          places={places}
          picked={pickedSubject}
          onPick={pickSubject}
        >
          {[...groups].map(([group, members]) => (
            // biome-ignore lint/a11y/useSemanticElements: a fieldset is for form controls, and these are options
            <div key={group} role="group" aria-label={group}>
              <p class="eyebrow" aria-hidden="true">
                {group}
              </p>
              {members.map((place) => (
                <Entry key={place} place={place} />
              ))}
            </div>
          ))}
        </Listbox>
      )}
      {pager}
    </section>
  )
}

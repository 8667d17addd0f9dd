// Shows the view that the address names.

// By the address's first name: the tab that it is under, and its view.
const VIEWS = new Map([
  ['overview', ['overview', overviewView]],
  ['sessions', ['sessions', sessionsView]],
  ['session', ['sessions', sessionView]],
  ['misses', ['misses', missesView]],
  ['cause', ['misses', causeView]],
  ['context', ['context', contextView]],
  ['policies', ['policies', policiesView]],
  ['policy', ['policies', policyView]],
  ...Object.entries(DIMENSIONS).flatMap(([dimension, { list }]) => {
    const tab = dimension === 'day' ? 'days' : 'overview'
    return [
      [dimension, [tab, name => sliceView(dimension, name)]],
      [list, [tab, () => listView(dimension)]],
    ]
  }),
])
const TABS = {
  overview: 'Overview',
  days: 'Days',
  sessions: 'Sessions',
  misses: 'Misses',
  context: 'Context',
  policies: 'Policies',
}
const tabs = Object.entries(TABS).map(([name, text]) => [name, anchor({ [name]: '' }, text)])

// A link to a call or a miss arrives at the chart that shows it, and any other at the top.
function arrive(choices, isFirst) {
  const chart = (choices.has('call') || choices.has('miss')) && document.querySelector('.plot')
  if (chart) document.getElementById('timeline-card').scrollIntoView()
  else scrollTo(0, 0)
  if (!isFirst) (chart || document.querySelector('h1')).focus({ preventScroll: true })
}

function navigate(isFirst) {
  const choices = route()
  if (choices.has('session') && isReading()) {
    return document.addEventListener('readystatechange', () => navigate(isFirst), { once: true })
  }
  const name = [...choices.keys()].find(key => VIEWS.has(key)) ?? 'overview'
  const [tab, view] = VIEWS.get(name)
  leaveView()
  noteDrawing()
  showView(view(choices.get(name)?.trim(), choices))
  for (const [other, link] of tabs) link.ariaCurrent = other === tab ? 'page' : null
  document.title = `${document.querySelector('h1').textContent} · cachehooks report`
  if (!restorePlace()) arrive(choices, isFirst)
}

fill(
  document.getElementById('tabs'),
  tabs.map(([, link]) => link),
)
watchPlace()
addEventListener('click', event => {
  // The browser reports no change for a link to the present address, but the reader may have scrolled away.
  if (!event.defaultPrevented && event.target.closest('a')?.href === location.href) arrive(route(), false)
})
addEventListener('hashchange', () => navigate(false))
navigate(true)

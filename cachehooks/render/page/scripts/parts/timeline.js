// The card with a thread's charts, the choice of thread and the zoom buttons.

const MOST_THREAD_TABS = 6

function threadChooser(id, timelines, current) {
  if (timelines.length < 2) return null
  const target = index => ({ session: id, thread: index })
  const facts = ({ written, usd, misses }) =>
    joined(counted(written.length, 'call'), money(usd), misses.length > 0 && counted(misses.length, 'miss')).join('')
  if (timelines.length <= MOST_THREAD_TABS) {
    const tabs = timelines.map((timeline, index) =>
      el(
        'a',
        { href: linkTo(target(index)), 'aria-current': index === current, onclick: stayInPlace },
        el('b', timeline.name),
        el('small', facts(timeline)),
      ),
    )
    afterLayout(() => (tabs[0].parentNode.scrollLeft = tabs[current].offsetLeft - tabs[0].offsetLeft))
    return el('nav.threads', { 'aria-label': 'Threads' }, tabs)
  }
  return el(
    'select.threads',
    { 'aria-label': 'Thread', onchange: event => changeInPlace(linkTo(target(event.target.value))) },
    timelines.map((timeline, index) =>
      el('option', { value: index, selected: index === current ? '' : null }, `${timeline.name} · ${facts(timeline)}`),
    ),
  )
}

function zoomButtons(lens) {
  const range = el('span.note')
  const update = () =>
    fill(range, lens.size < lens.count ? `Calls ${whole(lens.first)} to ${whole(lens.last)}` : 'Drag to zoom')
  lens.on('zoom', update)
  update()
  return (
    lens.count > FEWEST_IN_VIEW &&
    el(
      'div.buttons',
      { id: 'zoom' },
      range,
      button('+', () => lens.zoomBy(2), { 'aria-label': 'Zoom in' }),
      button('−', () => lens.zoomBy(0.5), { 'aria-label': 'Zoom out' }),
      button('All', () => lens.reset(), { 'aria-label': 'Show all calls' }),
    )
  )
}

function timelineCard(thread, chooser) {
  return card(
    { id: 'timeline', title: 'Call by call', aside: zoomButtons(thread.lens) },
    chooser,
    el(
      'div.timeline',
      contextChart(thread),
      inspector(thread),
      thread.usd != null && [spendingChart(thread), costChart(thread)],
    ),
    el('p.note.keys', 'On a chart: ← → step through calls, N and P go to the next and previous miss, + − 0 zoom.'),
  )
}

// The panel beside a thread's charts: all about the call that is chosen or pointed at.

function missNote(miss) {
  return el(
    'div.miss-note',
    el('p', el('b', miss.label, miss.extra_usd != null && `: ${money(miss.extra_usd)} extra`)),
    el('p', sentence(miss.evidence), ` ${tokenCount(miss.lost)} lost.`),
    el('p', prose(miss.remedy)),
  )
}

function subagentMissNote(misses) {
  return (
    misses.length > 0 &&
    el(
      'div.miss-note.elsewhere',
      el('p', el('b', `Then ${counted(misses.length, 'miss')} in subagents`)),
      misses.slice(0, 4).map(miss => el('p', anchor(missTarget(miss), `${miss.label}, ${money(miss.extra_usd)}`))),
    )
  )
}

function shorteningNote({ compacts, mid_turn: midTurn, isLast }) {
  const when = isLast ? 'after this call' : `before this call, ${midTurn ? 'in mid-turn' : 'in a pause'}`
  return el('p.replay-note', `${replayLabel()}, it ${compacts ? 'compacts' : 'clears old tool results'} ${when}.`)
}

function figureList(title, rows) {
  return (
    rows.length > 0 && [
      el('h4', title),
      el(
        'dl',
        rows.map(([name, count]) => [el('dt', name), el('dd', whole(count))]),
      ),
    ]
  )
}

function callFacts(thread, call) {
  const index = call - 1
  const [miss, gap] = [thread.ownMissAt(call), thread.gapBefore(call)]
  const figures = {
    Context: thread.context[index],
    Read: thread.read[index],
    Written: thread.written[index],
    Uncached: thread.uncached[index],
    Output: thread.output[index],
  }
  const isDearest = thread.lens.count > 1 && thread.usd != null && call === thread.dearest_call
  return [
    el('p.price', smallMoney(thread.costs[index]), isDearest && el('small', 'the dearest call')),
    el('p.note', clockText(thread.clock[index]), gap && `, after ${gap.text}`, el('br'), thread.modelAt(call)),
    thread.notes[call] && el('p.note', `${thread.notes[call]}.`),
    miss && missNote(miss),
    subagentMissNote(thread.subagentMissesAt(call)),
    thread.replayed?.shortenings.filter(one => one.call === call).map(shorteningNote),
    figureList('Tokens', Object.entries(figures)),
    figureList('New in the context', thread.arrivalsAt(call)),
  ]
}

function inspector(thread) {
  const { lens } = thread
  const [title, facts] = [el('h3'), el('div')]
  const update = () => {
    fill(title, `Call ${whole(lens.call)} `, el('small', `of ${whole(lens.count)}`))
    fill(facts, callFacts(thread, lens.call))
  }
  lens.on('call', update)
  update()
  const steps = el(
    'div.buttons',
    button('‹', () => lens.choose(lens.chosen - 1), { 'aria-label': 'Previous call' }),
    button('›', () => lens.choose(lens.chosen + 1), { 'aria-label': 'Next call' }),
  )
  return el('div.inspector', el('div.chart-head', title, steps), facts)
}

// A thread's calls as rows, as `cachehooks session` lists them.

function callTable(thread, target) {
  const at = series => call => series[call - 1]
  const noteOn = call => {
    const [miss, gap] = [thread.ownMissAt(call), thread.gapBefore(call)]
    const arrivals = thread.arrivalsAt(call).map(([label, size]) => `${label} +${tokens(size)}`)
    return joined(
      miss && el('b.bad', miss.label),
      gap && `after ${gap.text}`,
      thread.notes[call],
      arrivals.slice(0, miss ? 0 : 2),
    )
  }
  const show = table({
    name: 'calls',
    sort: thread.usd == null ? '-written' : '-cost',
    columns: [
      {
        key: 'call',
        title: 'Call',
        kind: 'time',
        order: call => call,
        cell: call => anchor({ ...target, call }, `Call ${call}`),
      },
      { key: 'time', title: 'Time', kind: 'medium.time', cell: call => clockText(thread.clock[call - 1]) },
      { key: 'note', title: 'What happened', kind: 'main.remedy', cell: noteOn },
      figureColumn('context', 'Context', at(thread.context), whole, 'medium'),
      figureColumn('read', 'Read', at(thread.read), whole, 'large'),
      figureColumn('written', 'Written', at(thread.written), whole, 'medium'),
      figureColumn('output', 'Output', at(thread.output), whole, 'large'),
      figureColumn('cost', 'Cost', at(thread.costs), smallMoney),
    ],
  })
  return show({ rows: thread.context.map((_, index) => index + 1) })
}

// The sessions of a Slice, each with the part of its cost that falls in it.

function sessionTable(slice, parts, length) {
  const listed = part => sessionOf(part.name)
  const owner = part => joined(listed(part).project, listed(part).label)
  const show = table({
    name: 'sessions',
    sort: '-cost',
    length,
    columns: [
      {
        key: 'name',
        title: 'Session',
        kind: 'main',
        order: part => listed(part).project,
        cell: part => twoLines(anchor({ session: part.name }, el('span.id', shortId(part.name))), owner(part)),
      },
      {
        key: 'started',
        title: 'Started',
        kind: 'medium.time',
        latestFirst: true,
        order: part => listed(part).started,
        cell: part => listed(part).started,
      },
      ...partColumns(slice, largest(parts.map(part => part.share))),
    ],
  })
  const isAll = parts.length === slice.parts.session.length
  return show({ rows: parts, total: isAll && totalCells(counted(parts.length, 'session'), slice.total) })
}

// A table that sorts and grows. Its order and length are kept in the address, under its name.
// A column is { key, title, cell, order, kind }: `order` gives what a row sorts by, and `kind` its CSS classes.

function sortedBy(rows, column, descending) {
  const compare = (a, b) => (a < b ? -1 : a > b ? 1 : 0) * (descending ? -1 : 1)
  return [...rows].sort((a, b) => compare(column.order(a), column.order(b)))
}

// The row's first link is the control, so the keyboard and "open in a new tab" need nothing of ours.
function followRow(event) {
  if (!event.target.closest('a, button') && getSelection().isCollapsed) event.currentTarget.querySelector('a')?.click()
}

function table({ name, columns: wanted, sort: usualSort, length: usualLength = 10 }) {
  const columns = present(wanted)
  const columnFor = sort => columns.find(column => column.order && column.key === sort?.replace(/^-/, ''))
  let sort = columnFor(route().get(`${name}-sort`)) ? route().get(`${name}-sort`) : usualSort
  let length = Math.max(usualLength, Number(route().get(`${name}-rows`)) || 0)
  let content

  const cell = (tag, column, ...children) => el(`${tag}.${column.kind ?? ''}`, ...children)
  const headers = columns.map(column =>
    cell('th', column, { scope: 'col' }, column.order ? button(column.title, () => sortOn(column)) : column.title),
  )
  const [body, foot, empty] = [el('tbody'), el('tfoot'), el('p.empty')]
  const more = button('', showMore, { class: 'show-more' })
  const grid = el('table', { 'data-table': name }, el('thead', el('tr', headers)), body, foot)

  function sortOn(column) {
    const first = column.kind?.includes('figure') || column.latestFirst ? `-${column.key}` : column.key
    const reversed = sort.startsWith('-') ? column.key : `-${column.key}`
    sort = columnFor(sort) === column ? reversed : first
    keepChoices({ [`${name}-sort`]: sort })
    draw()
  }

  function showMore() {
    const firstNew = length
    length *= 3
    keepChoices({ [`${name}-rows`]: length })
    draw()
    body.rows[firstNew].querySelector('a')?.focus({ preventScroll: true })
  }

  function draw() {
    const { rows, total, nothing } = content
    const descending = sort.startsWith('-')
    columns.forEach((column, index) => {
      headers[index].ariaSort = column === columnFor(sort) ? (descending ? 'descending' : 'ascending') : null
    })
    fill(
      body,
      sortedBy(rows, columnFor(sort), descending)
        .slice(0, length)
        .map(row =>
          el(
            'tr',
            { onclick: followRow },
            columns.map(column => cell('td', column, column.cell(row))),
          ),
        ),
    )
    fill(
      foot,
      total &&
        rows.length > 1 &&
        el(
          'tr',
          columns.map(column => cell('td', column, total[column.key])),
        ),
    )
    fill(empty, !rows.length && nothing)
    grid.hidden = !rows.length
    more.hidden = rows.length <= length
    more.textContent = `Show more (${whole(rows.length - length)} left)`
  }

  const node = el('div.table', grid, empty, more)
  // Takes { rows, total, nothing }: `total` has the footer's cells by column key, and `nothing` stands in for no rows.
  return next => {
    content = next
    draw()
    return node
  }
}

const twoLines = (first, second) => [first, second && el('small', second)]
const figureColumn = (key, title, order, format, kind = '') => ({
  key,
  title,
  order: row => order(row) ?? -1,
  cell: row => format(order(row)),
  kind: `figure.${kind}`,
})

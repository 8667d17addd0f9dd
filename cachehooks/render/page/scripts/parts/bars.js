// A ranking as labelled bars.

const track = (share, colour) =>
  el('span.track', share > 0 && el('i', { style: `width: ${100 * share}%; --colour: var(--${colour})` }))

// A table's cell: a figure, and its size among the others.
const sizedFigure = (figure, share, colour = 'accent') => el('span.sized', el('b', figure), track(share, colour))

// Each row is { label, size, figure, note, colour, target }.
function bars(rows) {
  const most = largest(rows.map(row => row.size))
  return el(
    'ul.bars',
    rows.map(({ label, size, figure, note, colour = 'accent', target }) =>
      el(
        'li',
        el(
          target ? 'a.bar' : 'div.bar',
          { href: target && linkTo(target) },
          el('span.name', label),
          el('small', note),
          el('b', figure),
          track(size / most, colour),
        ),
      ),
    ),
  )
}

// One bar, divided. Each part is { size, colour }.
function splitBar(parts) {
  const shown = parts.filter(part => part.size > 0)
  const most = largest(shown.map(part => part.size))
  return el(
    'div.split',
    shown.map(part => el('i', { style: `flex: ${(100 * part.size) / most}; --colour: var(--${part.colour})` })),
  )
}

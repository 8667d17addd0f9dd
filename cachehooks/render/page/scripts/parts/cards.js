// The frames that every view is made of.

function heading({ trail, title, facts, actions }) {
  return el(
    'div.heading',
    trail && el('p.trail', trail),
    el('h1', { tabindex: -1 }, title),
    facts && el('p.facts', facts),
    actions && el('p.actions', actions),
  )
}

// The id gets a suffix, since the browser would jump to an element named like a link, such as #days.
function card({ id, title, aside, note }, ...children) {
  return el(
    'section.card',
    { id: id && `${id}-card` },
    el('div.card-head', el('h2', title), aside),
    note && el('p.note.lead', note),
    ...children,
  )
}

const cardRow = (...cards) => present(cards).length > 0 && el('div.cards', cards)
const points = texts =>
  el(
    'ul.points',
    texts.map(text => el('li', prose(text))),
  )
const moreLink = (target, text) => el('a.more', { href: linkTo(target) }, text)
const swatch = (colour, shape = '') => el(`i.swatch.${shape}`, { style: `--colour: var(--${colour})` })
const legend = (...keys) =>
  el(
    'ul.legend',
    present(keys).map(key => el('li', swatch(key.colour, key.shape), key.label)),
  )

function tiles(...items) {
  return el(
    'div.tiles',
    present(items).map(({ label, value, note, tone = '' }) =>
      el(`div.tile.${tone}`, el('span', label), el('strong', value), el('small', note)),
    ),
  )
}

// Falls back to selecting the text, where the browser refuses the clipboard.
function copyable(text) {
  const code = el('code', text)
  const copy = button('Copy', async () => {
    try {
      await navigator.clipboard.writeText(text)
      copy.textContent = 'Copied'
    } catch {
      getSelection().selectAllChildren(code)
    }
  })
  return el('div.command', code, copy)
}

function notFound(what, target, text) {
  return [
    heading({ title: 'Not in this report' }),
    el('p', `This page has no ${what}. It may have been made with other filters. `, anchor(target, text)),
  ]
}

// Builds elements. Text only ever enters as text nodes, so no name can become markup.

const present = children => children.flat(Infinity).filter(child => child || child === 0)

// el('a.big.muted', { href, onclick }, ...children). Children that are false, null or empty are left out.
function el(selector, ...children) {
  const [tag, ...classes] = selector.split('.')
  const node = document.createElement(tag)
  if (classes.length) node.className = classes.join(' ').trim()
  const attributes = children[0]?.constructor === Object ? children.shift() : {}
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) node.addEventListener(name.slice(2), value)
    else if (value != null) node.setAttribute(name, value)
  }
  return fill(node, children)
}

function fill(node, ...children) {
  const fragment = new DocumentFragment()
  for (const child of present(children)) fragment.append(child)
  node.replaceChildren(fragment)
  return node
}

const anchor = (target, ...children) => el('a', { href: linkTo(target) }, ...children)
const button = (text, onclick, attributes) => el('button', { type: 'button', onclick, ...attributes }, text)
const joined = (...parts) => present(parts).flatMap((part, index) => (index ? [' · ', part] : [part]))

// The terminal's sentences put commands in backticks, and give settings as JSON.
const prose = text =>
  text
    .split(/(`[^`]+`|"[\w.]+": (?:"\w+"|\d+))/)
    .map((part, index) => (index % 2 ? el('code', part.replaceAll('`', '')) : part))

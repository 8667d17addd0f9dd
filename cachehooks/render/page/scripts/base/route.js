// The address holds the view and all that was chosen in it, so that a link, a reload and Back restore it.

const route = () => new URLSearchParams(location.hash.slice(1))

// { sessions: '', q: 'app' } is #sessions&q=app. A null drops its name.
function linkTo(target) {
  const pairs = Object.entries(target).filter(([, value]) => value != null)
  return `#${pairs.map(([name, value]) => (value === '' ? name : `${name}=${encodeURIComponent(value)}`)).join('&')}`
}

const withChoices = choices => ({ ...Object.fromEntries(route()), ...choices })

// The address changes a moment before its view is drawn. Until then, the old view must not write to the new step.
let drawnHash = location.hash
const noteDrawing = () => (drawnHash = location.hash)

function replaceEntry(state, address) {
  if (location.hash !== drawnHash) return
  try {
    history.replaceState(state, '', address)
    noteDrawing()
  } catch {
    // Safari refuses after 100 changes in a few seconds, as with a held key. The next change catches up.
  }
}

// Adds no step to the history, and does not draw the view again.
const keepChoices = choices => replaceEntry(history.state, linkTo(withChoices(choices)))

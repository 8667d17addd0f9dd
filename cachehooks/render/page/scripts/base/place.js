// Keeps the reader's scroll position and focus with each step of the history.

const focusable = () => [...document.querySelectorAll('#view :is(a, button, input, select, [tabindex])')]
const keepPlace = () => replaceEntry({ top: scrollY, focus: focusable().indexOf(document.activeElement) })

// Returns whether this step had been visited before.
function restorePlace() {
  if (!history.state) return false
  focusable()[history.state.focus]?.focus({ preventScroll: true })
  scrollTo(0, history.state.top)
  return true
}

function watchPlace() {
  let resting
  history.scrollRestoration = 'manual'
  addEventListener('click', keepPlace, { capture: true })
  addEventListener('scroll', () => {
    clearTimeout(resting)
    resting = setTimeout(keepPlace, 150)
  })
}

// Another thread or another chart of the same view is a step for Back, but the page does not jump.
function changeInPlace(address) {
  keepPlace()
  history.pushState(history.state, '', address)
  dispatchEvent(new HashChangeEvent('hashchange'))
}

function stayInPlace(event) {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return
  event.preventDefault()
  changeInPlace(event.currentTarget.href)
}

// Lets a chart measure itself once it is in the page, follow resizes and the theme, and stop with its view.

let currentView = new AbortController()
let waitingForLayout = []

const afterLayout = task => waitingForLayout.push(task)
const onLeaving = task => currentView.signal.addEventListener('abort', task)

function showView(nodes) {
  fill(document.getElementById('view'), nodes)
  for (const task of waitingForLayout.splice(0)) task()
}

function leaveView() {
  currentView.abort()
  currentView = new AbortController()
}

function whenWidthChanges(node, draw) {
  let width
  const check = () => node.clientWidth !== width && draw((width = node.clientWidth))
  const observer = new ResizeObserver(check)
  afterLayout(check)
  observer.observe(node)
  onLeaving(() => observer.disconnect())
}

function whenThemeChanges(draw) {
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', draw, { signal: currentView.signal })
}

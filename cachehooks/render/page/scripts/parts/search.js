// A filter box whose words are kept in the address.

function searchBox(label, placeholder, show) {
  const box = el('input', { type: 'search', 'aria-label': label, placeholder, value: route().get('q') })
  const status = el('p.note', { role: 'status' })
  const update = () => fill(status, show(box.value.trim()))
  box.addEventListener('input', () => {
    keepChoices({ q: box.value || null })
    update()
  })
  update()
  return el('div.search', box, status)
}

function hasEveryWord(query, ...fields) {
  const text = fields.flat().join(' ').toLowerCase()
  return query
    .toLowerCase()
    .split(/\s+/)
    .every(word => text.includes(word))
}

// Lays a Slice's days, or a day's hours, out as columns.

const DAY_MILLISECONDS = 86_400_000
const LONGEST_DRAWN_BREAK = 7

const daysLater = (day, count) => new Date(Date.parse(day) + count * DAY_MILLISECONDS).toISOString().slice(0, 10)
const datedParts = slice => slice.parts.day.filter(part => isDate(part.name)).sort((a, b) => (a.name < b.name ? -1 : 1))
const daysBetween = (first, last) => (Date.parse(last) - Date.parse(first)) / DAY_MILLISECONDS - 1

function daysCard(slice, aside) {
  const days = datedParts(slice)
  if (!days.length) return null
  const priced = Boolean(slice.total.usd)
  const year = days[0].name.slice(0, 4) === days.at(-1).name.slice(0, 4) ? undefined : 'numeric'
  const tickOf = dayWriter({ month: 'short', day: 'numeric', year })
  const emptyDay = day => ({ tick: tickOf(day) })
  const emptyDaysBefore = (day, length) =>
    Array.from({ length }, (_, index) => emptyDay(daysLater(day, index - length)))
  const columns = days.flatMap((part, index) => {
    const idle = index ? daysBetween(days[index - 1].name, part.name) : 0
    const size = priced ? (part.usd ?? 0) : part.read + part.written
    return [
      ...(idle > LONGEST_DRAWN_BREAK
        ? [{ skipped: `${whole(idle)} days with no call` }]
        : emptyDaysBefore(part.name, idle)),
      { ...emptyDay(part.name), title: part.name, part, size, target: { day: part.name } },
    ]
  })
  const title = priced ? 'Cost by day' : 'Tokens by day'
  return card({ id: 'days', title, aside }, columnChart({ label: title, columns, priced }))
}

function hoursCard(slice, day) {
  const hours = block(`hours=${day}`)
  if (!hours) return null
  const priced = Boolean(slice.total.usd)
  const columns = hours.map((part, hour) => {
    const time = `${String(hour).padStart(2, '0')}:00`
    return { tick: hour % 3 ? '' : time, title: `from ${time}`, part, size: priced ? (part.usd ?? 0) : part.tokens }
  })
  const title = priced ? 'Cost by hour' : 'Tokens by hour'
  return card({ id: 'hours', title }, columnChart({ label: title, columns, priced }))
}

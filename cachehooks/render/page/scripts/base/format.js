// Writes figures as cachehooks/text.py does. A test holds the two together.

const HALF_A_CENT = 0.005

function fixed(value, digits) {
  const isTie = (value * 2 ** (digits + 1)) % 2 === 1 // Python rounds these to even, and toFixed rounds them up
  const scaled = value * 10 ** digits
  return (isTie ? (2 * Math.round(scaled / 2)) / 10 ** digits : value).toFixed(digits)
}

const whole = count => Number(count).toLocaleString('en-US')
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? '' : noun.endsWith('s') ? 'es' : 's'}`
const percent = ratio => (ratio == null ? '-' : `${fixed(ratio * 100, 1)}%`)
const capitalised = text => text.charAt(0).toUpperCase() + text.slice(1)
const shortId = id => id.slice(0, 8)

function money(usd) {
  if (usd == null) return 'no price'
  const size = Math.abs(usd)
  return `${usd <= -HALF_A_CENT ? '-' : ''}$${size >= 1000 ? whole(fixed(size, 0)) : fixed(size, 2)}`
}

// One call often costs less than a cent.
const smallMoney = usd => (usd > 0 && usd < 0.1 ? `$${fixed(usd, usd < 0.001 ? 4 : 3)}` : money(usd))

function tokens(count) {
  if (count >= 0.9995e9) return `${fixed(count / 1e9, 1)}B`
  if (count >= 0.9995e6) return `${fixed(count / 1e6, 1)}M`
  return count >= 1000 ? `${fixed(count / 1000, 0)}k` : fixed(count, 0)
}

const tokenCount = count => (count < 1000 ? counted(count, 'token') : `${tokens(count)} tokens`)
const moneyOrTokens = (usd, count) => (usd == null ? tokenCount(count) : money(usd))
const tickFormat = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 3 })
const tokenTick = count => tickFormat.format(count).replace('K', 'k')
const moneyTick = usd => `$${usd >= 0.01 && usd < 10 && usd % 1 ? usd.toFixed(3).replace(/0$/, '') : tokenTick(usd)}`

// Days and clocks are already in the page's time zone, so they are read as UTC and never shifted.
const dayWriter = options => {
  const format = new Intl.DateTimeFormat('en-US', { timeZone: 'UTC', ...options })
  return day => format.format(new Date(day))
}
const isDate = day => /^\d{4}-\d\d-\d\d$/.test(day)
const longDay = day => (isDate(day) ? dayWriter({ dateStyle: 'full' })(day) : 'Calls with no date')
const clockText = clock => (clock ? new Date(clock * 1000).toISOString().slice(0, 19).replace('T', ' ') : 'undated')

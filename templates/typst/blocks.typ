// The functions that the body calls. report.typ comes after them, and may define any of them anew.
#let alert = rgb("#a30000")
#let line-stretch = ((( "%.3f" % (1.29 * (layout.linestretch - 1)) )))em // what linestretch adds between lines
#let mono = "DejaVu Sans Mono"
#let code-colours = (comment: "#666666", keyword: "#14457a", string: "#1a6b3c", literal: "#9a4a00", name: "#6b2a85")

// pages.csv is made from these two marks.
#let starts(serial) = [#metadata(("start", serial))<page-mark>]
#let reaches(serial) = place[#metadata(("end", serial))<page-mark>]

// A part has level 1, and the headings have 2 to 5. The plain `title` serves the bookmark and the running head.
#let section(level, serial, title, body) = heading(level: level, bookmarked: false, outlined: false, {
  if level <= 2 [#metadata((level: level, title: title))<running-head>]
  box(place(hide({
    show heading: none
    heading(level: level, title)
  })))
  starts(serial) + body
})

#let false-claim(body) = highlight(fill: rgb("#ffd9d4"), text(fill: alert, body))
#let gap(body) = block(width: 100%, inset: 0.7em, stroke: (paint: alert, thickness: 0.8pt, dash: "dashed"), par(justify: false, text(fill: alert, body)))
#let code(words) = text(font: mono, size: 0.82em, style: "normal", hyphenate: false, words)
#let rule() = block(spacing: 1.2em, line(length: 100%, stroke: 0.5pt + gray))
#let room(height) = block(width: 100%, height: height, spacing: 0pt, breakable: false)
#let blank(width, thickness) = context box(width: width, height: calc.max(thickness, 0.7 * text.size), baseline: 1pt, {
  if thickness > 0pt { place(bottom, rect(width: 100%, height: thickness, fill: text.fill)) }
})
#let framed-words(words) = box(stroke: 0.4pt, inset: (x: 3pt), outset: (y: 3.5pt), words)
#let framed(body) = block(width: 100%, stroke: 0.4pt, inset: 0.55em, body)
#let quotation(body) = pad(x: 1.7em, body)
#let centred(body) = block(width: 100%, align(center, {
  set par(justify: false)
  body
}))
#let tones = (note: "#14457a", tip: "#1a6b3c", warning: "#9a4a00", caution: "#9a4a00", important: "#a30000")
#let callout(tone, title, body) = {
  let colour = rgb(tones.at(tone))
  block(width: 100%, spacing: 1.05em + line-stretch, inset: (left: 0.9em, y: 0.3em), stroke: (left: 2pt + colour), {
    if title != none { block(below: 0.6em, sticky: true, text(fill: colour, strong(title))) }
    body
  })
}
#let tag(body) = text(style: "normal", body)
#let displayed(body) = block(width: 100%, above: 0.85em + line-stretch / 2, below: 0.95em + line-stretch / 2, body)
// It stands here, or else at the top of a later page. Typst's own floats may go above their heading, or below the next.
// At the top of this page it takes the same room as here, so the first layout tells which, and the pages stay as they are.
#let floating(body) = context {
  let last = query(selector(<floated>).after(here())).at(0, default: none)
  let column(at) = (at.page(), at.position().x.pt())
  let stays = last != none and (not last.value or column(last.location()) <= column(here()))
  let whole = block(width: 100%, spacing: 1.2em, breakable: false, [#metadata(not stays)<floated>] + align(left, body))
  if stays { whole } else { place(top, float: true, clearance: 1.56em, whole) }
}
// Across both columns, but not between the title and the text.
#let spanning(body) = context {
  let side = if here().page() == 1 { bottom } else { auto }
  place(side, scope: "parent", float: true, clearance: 1.56em, block(width: 100%, align(left, body)))
}
// A picture of this `height` needs only its `least` height at the foot of a page, and shrinks to what it finds there.
// The rest is space below it, so its size moves nothing else.
#let yielding(height, least, spacing, body) = {
  let spare = height - least
  block(width: 100%, above: spacing, below: spacing + spare, breakable: false, layout(region => {
    let whole = measure(body, width: region.width).height
    let floor = query(selector(<floor>).after(here())).at(0, default: none)
    let room = if floor == none { whole } else { floor.location().position().y - here().position().y }
    let lacking = calc.max(0pt, calc.min(whole - room, spare))
    show image: it => if lacking == 0pt { it } else { scale(100% * (1 - lacking / height), reflow: true, it) }
    block(width: 100%, height: whole - spare, place(top, block(width: 100%, height: whole, body)))
  }))
  place(bottom)[#metadata(none)<floor>]
}

#let items(marker, width, tight, bodies, side: right) = {
  set par(justify: false) if tight
  set par(spacing: 0.48em + line-stretch) if tight
  set text(hyphenate: false) if tight
  enum(
    numbering: count => box(width: width - 0.45em, align(side, text(style: "normal", marker(count)))),
    body-indent: 0.45em,
    spacing: line-stretch + if tight { 0.49em } else { 0.84em },
    tight: false,
    ..bodies,
  )
}
#let bullets(tight: false, ..bodies) = items(_ => "•", 1.7em, tight, bodies.pos())
#let numbered(start, tight: false, ..bodies) = {
  let width = calc.max(1.7em, 0.7em + 0.5em * str(start + bodies.pos().len() - 1).len())
  items(count => str(start + count - 1) + ".", width, tight, bodies.pos())
}
#let lettered(markers, tight: false, ..bodies) = items(count => markers.at(count - 1), 2.1em, tight, bodies.pos(), side: left)
#let works(numbered: true, ..entries) = {
  set text(size: 0.91em)
  set par(justify: false, spacing: 0.5em + line-stretch)
  if numbered {
    let width = calc.max(2em, 1.1em + 0.5em * str(entries.pos().len()).len())
    items(count => "[" + str(count) + "]", width, true, entries.pos(), side: left)
  } else {
    for entry in entries.pos() { par(hanging-indent: 1.5em, entry) }
  }
}

#let abstract(body) = block(inset: (x: 2.5em), width: 100%, below: 1.6em, {
  set text(size: 0.91em)
  block(width: 100%, below: 0.6em, sticky: true, align(center, strong[Abstract]))
  body
})
#let theorem(title, name, italic: true, body) = block(width: 100%, spacing: 1.05em + line-stretch, {
  text(style: "normal", strong(title) + if name != none [ (#name)] + strong[.])
  [ ]
  set text(style: if italic { "italic" } else { "normal" })
  body
})
// `run-on` says whether the body ends in a paragraph, whose last line can take the closing sign.
#let proof(title, run-on: true, body) = {
  [#emph[#title.] #body]
  if not run-on { parbreak() }
  [#box(width: 0.5em)#h(1fr)#sym.wj∎]
  parbreak()
}
// Each line is a pair: its depth, and its words.
#let algorithm(title, caption, long: false, ..lines) = block(width: 100%, spacing: 1.2em, breakable: long, stroke: (y: 0.8pt), {
  set text(style: "normal")
  set par(justify: false)
  block(width: 100%, inset: (y: 0.35em), below: 0pt, sticky: true, stroke: (bottom: 0.4pt))[#strong[#title.] #caption]
  block(above: 0pt, inset: (y: 0.45em), for (count, (depth, words)) in lines.pos().enumerate(start: 1) {
    let number = box(width: 1.7em, align(right, text(size: 0.82em)[#count:]))
    set par(spacing: 0.36em + line-stretch)
    par(hanging-indent: 3em + depth * 1.4em, number + h(0.5em + depth * 1.4em) + words)
  })
})
// Each piece is its kind, or "", and then its lines. A long word may break between two pieces of one kind.
#let code-lines(pieces) = {
  set text(font: mono, size: 0.73em, style: "normal", hyphenate: false, overhang: false)
  set par(justify: false, leading: 0.44em)
  let previous = none
  for (kind, ..lines) in pieces.pos() {
    if kind == previous { box() }
    previous = kind
    if kind == "" { lines.join("\n") } else { text(fill: rgb(code-colours.at(kind)), lines.join("\n")) }
  }
}
#let listing(..pieces) = block(width: 100%, inset: (x: 0.7em, y: 0.6em), fill: rgb("#f5f5f3"), code-lines(pieces))
#let printed(..pieces) = block(width: 100%, inset: (x: 0.7em, y: 0.1em), code-lines(pieces))

// No picture is taller than a page, or wider than its place.
#let picture(path, width, alt) = layout(place => {
  let natural = measure(image(path))
  let widest = calc.min(place.width, ((( layout.tallest_picture )))pt * (natural.width / natural.height))
  image(path, width: calc.min(width, widest), alt: alt)
})
#let inline-picture(path, width, alt) = box(picture(path, width, alt))
#let caption(body) = {
  set text(size: 0.91em, style: "normal")
  set par(leading: 0.25em)
  body
}

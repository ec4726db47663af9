((* macro whole(cell) *))
((* if cell.fill *))table.cell(fill: rgb("((( cell.fill )))"), text(rgb("((( cell.ink or "000" )))"))((* endif *))[((( cell.nodes | prose )))((* if cell.pad *))#h( ((( cell.pad / 2 )))em)((* endif *))]((( ")" if cell.fill )))
((*- endmacro *))
#block(width: 100%, spacing: 1.2em, breakable: ((( "true" if panels[0].long or panels[2:] else "false" ))))[
((* for panel in panels *))
((* set above = 0 if panel.headless else panel.head | length *))
((* if table.number *))
#block(width: 100%, above: 0.9em, below: 0.6em, sticky: true, caption[((* if loop.first *))*Table ((( table.number ))).* ((( table.children | prose )))((* else *))*Table ((( table.number )))*, continued.((* endif *))])
((* endif *))
#align(center, block(stroke: (y: 0.8pt), inset: (bottom: 0.2em), breakable: ((( "true" if panel.long else "false" ))), {
  set text(size: ((( panel.size )))pt, style: "normal", hyphenate: false)
  set par(justify: false, leading: 0.22em)
  table(
    columns: ( ((* for width in panel.widths *))((( "%.2fem" % (width + 1.2) if width else "auto" ))), ((* endfor *))),
    align: (column, row) => ( ((( panel.aligns | join(", ") ))),).at(column) + if row < ((( above ))) { bottom } else { top },
    stroke: none,
    inset: (_, row) => if row < ((( above ))) { (x: 0.6em, y: 0.35em) } else {
      (x: 0.6em, top: if row - ((( above ))) in (0, ((( panel.groups | sort | join(", ") )))) { 0.46em } else { 0.21em }, bottom: 0.21em)
    },
((* if above *))
    table.header(
((* for row in panel.head[:-1] *))
      ((* for cell in row *))table.cell(colspan: ((( cell.span ))), align: center, inset: (bottom: 0pt), block(inset: (bottom: 0.25em))[((( cell.nodes | prose )))]((* if cell.nodes[0].text *)) + place(bottom, line(length: 100%, stroke: 0.3pt))((* endif *))), ((* endfor *))

((* endfor *))
      ((* for cell in panel.head[-1] *))((( whole(cell) ))), ((* endfor *))

      table.hline(stroke: 0.4pt),
    ),
((* endif *))
((* for row in panel.rows *))
    ((* for cell in row *))((( whole(cell) ))), ((* endfor *))

((* endfor *))
  )
}))
((* endfor *))
]

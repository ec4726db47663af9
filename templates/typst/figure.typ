#block(width: 100%, spacing: 1.2em, breakable: false)[
((* for row in rows *))
#block(width: 100%, spacing: 0.5em, align(center, grid(
  columns: ( ((* for image in row *))((( image.width ))), ((* endfor *))),
  column-gutter: 1.3%,
  row-gutter: 0.4em,
  align: (_, row) => center + if row == 0 { bottom } else { top },
((* for image in row *))
  picture("((( image.path )))", ((( layout.width )))pt, ((( image.alt | quoted )))),
((* endfor *))
((* for image in row if image.letter *))
  caption(par(justify: false)[((( "(%s)" % image.letter ))) ((( image.caption | prose )))]),
((* endfor *))
)))
((* endfor *))
#block(width: 100%, above: 0.6em, align( ((( "center" if figure.short else "left" ))), caption[*Figure ((( figure.number ))).* ((( figure.children | prose )))]))
]

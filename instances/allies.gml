graph [
  node [
    id 0
    label "Ada"
  ]
  node [
    id 1
    label "Ben"
  ]
  node [
    id 2
    label "Cleo"
  ]
  node [
    id 3
    label "Dev"
  ]
  node [
    id 4
    label "Eli"
  ]
  node [
    id 5
    label "Fay"
  ]
  node [
    id 6
    label "Gus"
  ]
  edge [
    source 0
    target 1
    weight 4.0
  ]
  edge [
    source 0
    target 2
    weight 3.0
  ]
  edge [
    source 0
    target 3
    weight -3.0
  ]
  edge [
    source 0
    target 6
    weight -1.0
  ]
  edge [
    source 1
    target 2
    weight -1.0
  ]
  edge [
    source 1
    target 3
    weight -2.0
  ]
  edge [
    source 2
    target 3
    weight 2.0
  ]
  edge [
    source 2
    target 4
    weight -2.0
  ]
  edge [
    source 3
    target 4
    weight 5.0
  ]
  edge [
    source 3
    target 5
    weight -4.0
  ]
  edge [
    source 4
    target 5
    weight 1.0
  ]
  edge [
    source 5
    target 6
    weight 3.0
  ]
]

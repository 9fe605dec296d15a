# What a build did, for streamcheck's gate. `--update-known` writes it; do not edit it.
version: 1
profile: redis-7.4
faults:
- of: xdel-removed-pending
  signature: {"step":"XDEL","when":["removed-pending"],"place":{"state":"pending-rows"},"mismatch":"too-few"}
  traits: {"class":"state","harm":"pending-rows","intermittent":false,"ends_case":true,"partial":false}
  steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - XDEL s 1-0
  - XPENDING s g - + 10
  wrong:
  - [3,"state","state","pending-rows",true,"too-few"]
cases:
- resp: 2
  steps:
  - XADD s 0-0 f v
  - XREADGROUP GROUP g a COUNT 1 STREAMS s >
  - XACK s g 1-0
  - XGROUP CREATE t g $ MKSTREAM
  - XADD t NOMKSTREAM 0-1 f v
  - XGROUP HELP
  - XREADGROUP GROUP g b STREAMS s 0
  - XREADGROUP GROUP g a STREAMS t t > >
  - XGROUP CREATE s g $
  - XCLAIM t g b 1800000 0-1 LASTID 1-0
  - XCLAIM s g b 0 0-1 1-0 JUSTID
  - XGROUP SETID t g 0-1
- resp: 2
  steps:
  - run: XADD t * f w
    as: id1
  - XGROUP CREATE t g $ ENTRIESREAD 1
  - XGROUP CREATE u g 1-0 MKSTREAM COUNT 1 ENTRIESREAD 0
  - XLEN u
  - run: XADD t * f x
    as: id7
  - COPY u s REPLACE
  - run: XADD s * f x IDMP
    as: id9
  - RENAME s s
  - XGROUP CREATE u g 0-0 ENTRIESREAD 0 (
  - run: XADD u * f x
    as: id12
  - run: XADD u * f x
    as: id13
  - XGROUP CREATE u g 0 ENTRIESREAD 2
  - XREADGROUP GROUP g c STREAMS u STREAMS s >
  - XGROUP CREATE s
  - XREADGROUP GROUP g c COUNT 4 NOACK STREAMS STREAMS u u >
  - XREADGROUP GROUP g c COUNT 2 NOACK STREAMS t >
  - XREAD STREAMS u 0-0
  - SET t v
  - XGROUP CREATE s g ${id13} MKSTREAM
  - XREADGROUP GROUP g b STREAMS s >
  - RENAME t u
  - COPY s u REPLACE
  - XACK u g 0-0 0-0
  - XINFO STREAM u FULL
  - XADD u 1-0 f x
  - run: XADD s * f w COUNT 1
    as: id29
  - XGROUP DESTROY g JUSTID
  - XGROUP CREATE u g MKSTREAM ENTRIESREAD 4
  - XGROUP CREATE t g 0 MKSTREAM
  - XAUTOCLAIM s g c 1800000 0 COUNT 2
  - run: XADD u MAXLEN ~ 0 * f x
    as: id34
  - run: XADD t MAXLEN 4 * f x
    as: id35
- resp: 2
  steps:
  - XGROUP CREATE 9 "a b" 0 MKSTREAM
  - XINFO CONSUMERS 10 g
  - XADD 9 1-0 f w
  - XDEL 9 0-0 1-0
  - XADD 10 1-0 f v
  - XADD 10 2-0 f x
  - XGROUP CREATE s h 1-0 MKSTREAM
  - XCLAIM s h "a b" 1800000 0
  - XGROUP SETID 9 "a b" 0
  - XADD 10 3-0 f v
  - XINFO STREAM s
  - XDEL 9 1-0
  - XTRIM 10 MAXLEN 2
  - XINFO STREAM 10
  - XTRIM 10 MAXLEN ~ 1 LIMIT 0
  - XADD s 1-0 f w
  - XGROUP CREATE 10 "caf\xc3\xa9" 3
  - EXISTS 10 9
  - XADD 10 4-0 f w
  - XGROUP CREATE 9 i 0
  - XDEL s 0-0
  - XGROUP CREATE 10 "a b" 4-0 ENTRIESREAD 4
  - XGROUP CREATE 10 "a b" 0-0 ENTRIESREAD 3
  - XADD s 1-1 f v
  - XGROUP SETID 9 i 0-0
  - XTRIM s MINID ~ 1-0 LIMIT 1
  - XRANGE 10 - 0-0
  - XREADGROUP GROUP h b STREAMS s >
  - XADD 9 MINID 1-0 2-0 f w
  - XINFO CONSUMERS s h
  - XTRIM 10 MAXLEN ~ 0 LIMIT 4294967297
  - XADD 9 2-1 f x
  - XADD s 2-0 f w
  - XTRIM 9 MINID 2-0
  - XADD s 3-0 f v
  - XADD 9 MAXLEN ~ 3 LIMIT 2 3-0 f v
  - COPY s 9
  - XGROUP CREATE 10 h $
  - XACK s h 1-1
  - XREADGROUP GROUP "a b" "a b" STREAMS 9 >
  - XSETID s 3-0
  - XGROUP SETID s h 3-0
  - XADD s 4-0 f v
  - XCLAIM 10 h "a b" 9000000 4-1 IDLE 3600000 JUSTID
  - XADD 10 4-1 f x
  - XADD 10 5-0 f w
  - XTRIM s MAXLEN 3
- resp: 2
  steps:
  - XADD s 1-1 f x
  - XGROUP CREATE s h 0-0
  - XREADGROUP GROUP h a STREAMS s >
  - XSETID s 1-1
  - XGROUP CREATECONSUMER s h b
  - XPENDING s h - + 1 b
  - XADD s MAXLEN ~ 1 LIMIT 0 1-* f x
  - XPENDING s h - 1-2 0
  - XDEL s 1-2
  - XAUTOCLAIM s h b 0 1-0
  - XADD s NOMKSTREAM 1-3 f v
  - XADD s NOMKSTREAM 2-0 f w
  - XREADGROUP GROUP h a STREAMS s >
  - XADD s NOMKSTREAM 3-0 f v
  - XREADGROUP GROUP h a COUNT 4 STREAMS s >
  - XAUTOCLAIM s h b 9000000 1-3 COUNT 2 JUSTID
- resp: 2
  steps:
  - XSETID s 0-1 MAXDELETEDID 0
  - run: XADD s MINID 0-0 * f v
    as: id2
  - XGROUP CREATE s g $
  - XTRIM s MAXLEN ~ 1
  - XREADGROUP GROUP g b STREAMS s >
  - run: XADD s * f v
    as: id7
  - run: XADD s NOMKSTREAM * f x
    as: id8
  - XREADGROUP GROUP g b STREAMS s >
  - run: XADD s * f v
    as: id10
  - XSETID s 1-0 MAXDELETEDID ${id2}
  - XREADGROUP GROUP g a STREAMS s >
  - XREADGROUP GROUP g b NOACK STREAMS s ${id10}
  - XREADGROUP GROUP g b COUNT 2 STREAMS s >
  - run: XADD s * f v
    as: id15
  - run: XADD s * f v
    as: id16
  - XSETID s 0-0 ENTRIESADDED 6
  - XGROUP CREATE s g ${id16}
  - XTRIM s MAXLEN ~ 2
  - XPENDING s g - (${id10} 4 b
  - XGROUP CREATECONSUMER s g a
  - XDEL s ${id15}
  - COPY t s REPLACE
  - XGROUP SETID s g $
  - run: XADD s * f x
    as: id25
  - run: XADD s * f w
    as: id26
  - XPENDING s g IDLE 9000000 - + 4 a
  - XREADGROUP GROUP g a COUNT 4 STREAMS s >
  - run: XADD s * f x
    as: id29
  - XCLAIM s g b 5400000 ${id7} ${id25} IDLE 4000000000000 JUSTID
  - XPENDING s g - 0-0 3 a IDLE 0
  - XINFO STREAM s
  - XREADGROUP GROUP g a NOACK STREAMS s ${id25}
  - XGROUP CREATECONSUMER s g b
  - XRANGE s - (${id16} COUNT 1
  - XINFO GROUPS s
  - XGROUP CREATECONSUMER s g a
  - XGROUP DELCONSUMER s g b
  - run: XADD s MAXLEN ~ 4 LIMIT 4 * f w
    as: id40
  - XGROUP CREATECONSUMER s g a
  - XCLAIM s g a 0 ${id40} ${id2} ${id8} ${id10} ${id15} ${id25} ${id26} ${id40} IDLE 7200000
  - XREADGROUP GROUP g b COUNT 2 STREAMS s >
  - XPENDING s g - + 1 a
  - run: XADD s * f w
    as: id45
  - XREADGROUP GROUP g b COUNT 1 STREAMS s 0
  - XREADGROUP GROUP g b STREAMS s >
  - run: XADD s MAXLEN 1 * f x
    as: id48
  - run: XADD s MINID ~ ${id48} * f w
    as: id49
  - XDEL s ${id49}
  - run: XADD s * f v
    as: id51
  - XREADGROUP GROUP g b STREAMS s ${id26}
- resp: 2
  steps:
  - XINFO STREAM s
  - XADD s 1 f w
  - XGROUP CREATE s g 1-0
  - XADD s 2-0 f x
  - XSETID s 2-0 ENTRIESADDED 100 MAXDELETEDID 1-0
  - XDEL s 2
  - COPY s t
  - XSETID s 3-0 MAXDELETEDID 1-0
  - SET s 1.5
  - RENAME s s
  - RENAME s s
  - COPY s s
  - RENAME s s
  - SET s v
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XREVRANGE s + (0-1
- resp: 2
  steps:
  - XADD s 1-0 f x
  - XADD s MAXLEN ~ 0 2-0 f v
  - XADD s 3-* f w
  - XADD s MAXLEN 1 4 f x
  - XGROUP CREATE s g 0
  - run: XADD s 4-1 f x
    client: c1
  - XADD s MINID = 4-0 LIMIT 0 5-0 f x
  - XREADGROUP GROUP g b COUNT 1 NOACK STREAMS s >
  - XREADGROUP GROUP g a COUNT 4 STREAMS s >
  - run: XADD s 3-* f x
    client: c1
  - XREADGROUP GROUP g b NOACK STREAMS s >
  - XREADGROUP GROUP g a COUNT 2 NOACK STREAMS s 4-1
  - XREADGROUP GROUP g b STREAMS s >
  - run: XINFO CONSUMERS u NOACK g
    client: c1
  - XREADGROUP GROUP g a KEEPREF STREAMS s >
  - XREADGROUP GROUP g a STREAMS s 0
  - run: XGROUP CREATE s h 0 ENTRIESREAD 4
    client: c1
  - run: XREADGROUP GROUP g a STREAMS s 0
    client: c2
  - XREADGROUP GROUP h b NOACK STREAMS s >
  - XADD s 4-2 f w
  - run: XREADGROUP GROUP g a COUNT 1 NOACK STREAMS s 0
    client: c2
  - XADD s 5 f v
  - XREAD STREAMS s 5
  - XREADGROUP GROUP g a COUNT 4 STREAMS s >
  - XREADGROUP GROUP h b NOACK STREAMS s >
  - XREAD COUNT 1 STREAMS s 4-0
  - XREAD STREAMS s 5-0
  - XAUTOCLAIM t COUNT g b 1800000 5-0 COUNT 10 COUNT JUSTID
  - XGROUP SETID h t $
  - XREADGROUP GROUP g a COUNT 2 STREAMS s >
  - XINFO STREAM s
  - XSETID s 4-0 ENTRIESADDED
  - XREADGROUP GROUP h a STREAMS s 4-0
  - XREADGROUP GROUP h a COUNT 4 STREAMS s 1-0
  - XADD s 6-1 f x
  - XREADGROUP GROUP h a STREAMS s >
  - XDEL s 4-0 4-18446744073709551615
  - XDEL s
  - XGROUP SETID s h 6-1 ENTRIESREAD 7
  - XADD s MAXLEN 1 7 f w
  - XGROUP DELCONSUMER s a
  - XGROUP SETID s g 4-0
  - run: XCLAIM s h b 5400000 6-1 TIME -5 RETRYCOUNT 2 FORCE
    client: c1
  - XGROUP SETID t h h (0-0 7-0
  - XREADGROUP GROUP h b COUNT 1 NOACK STREAMS s >
  - XDEL s 7-0
  - XADD s MAXLEN KEEPREF ~ 0 7-1 f x
  - XADD s 8-0 9223372036854775808 v
  - XREADGROUP GROUP g a NOACK STREAMS s >
  - XREADGROUP GROUP g b STREAMS s >
  - XREADGROUP GROUP h b STREAMS s 8-0
  - XADD s 9-0 ( w
  - XREADGROUP GROUP g a STREAMS s 0
  - run: XREADGROUP GROUP g b COUNT -9223372036854775808 STREAMS s 0
    client: c1
  - XREADGROUP GROUP h b STREAMS s >
  - XRANGE s 9-0 (9-0 COUNT 2
  - XGROUP SETID s g 0
  - XREADGROUP GROUP g a STREAMS s 5-0
  - XREADGROUP GROUP g a COUNT 0 NOACK STREAMS s 4-2
  - XREADGROUP GROUP h a COUNT 1 STREAMS s >
  - XREADGROUP GROUP h a STREAMS s 0
  - XGROUP SETID s g 7
  - XADD s f 9-1 x
  - XGROUP SETID s h 0 ENTRIESREAD 1
- resp: 2
  steps:
  - XAUTOCLAIM t g a 0 1 COUNT 2 JUSTID
  - XGROUP CREATE u h 0 MKSTREAM
  - XGROUP CREATE s g 0-0 ENTRIESREAD 2 MKSTREAM
  - XADD s 0-1 f v
  - XCLAIM s h a 0 0-1 FORCE
  - run: XADD t * f x
    client: c1
    as: id7
  - run: XCLAIM u g a 1800000 0-0 0-18446744073709551615 RETRYCOUNT 1
    client: c1
  - XREADGROUP GROUP g a COUNT 0 STREAMS u s > >
  - run: XADD u NOMKSTREAM MAXLEN ~ 2 * f v
    as: id10
  - XACK t h 0-0 JUSTID
  - RENAME t s
- resp: 2
  steps:
  - run: XADD u * f x
    as: id1
  - XADD s 0-18446744073709551615 f x
  - XGROUP CREATECONSUMER t g a
  - XADD t 1-0 f v
  - XREADGROUP GROUP g a COUNT 1 STREAMS t >
  - XRANGE s (0-18446744073709551615 + COUNT 4
  - XADD t 2 f w
  - XGROUP SETID s g ${id1}
  - XPENDING t g IDLE 1800000 (0-0 0-18446744073709551615 2 b
  - XRANGE s 1-0 0-18446744073709551615
  - XADD s MAXLEN ~ 0 LIMIT 1 1-0 f w
  - run: XADD t MAXLEN 2 * f v
    as: id12
  - XREAD COUNT 2 STREAMS t +
  - XGROUP CREATE u g ${id12} MKSTREAM ENTRIESREAD 0
  - run: XADD t * f x
    as: id15
  - run: XADD u * f x
    as: id16
  - XGROUP CREATE t g 0 ENTRIESREAD 4
  - COPY t t REPLACE
  - XREVRANGE s + -
  - XREVRANGE t + - COUNT 2
  - XREADGROUP GROUP g c COUNT 3 STREAMS t >
  - XADD s 2-0 f w
  - run: XADD u * f x
    as: id23
  - COPY u t
  - XADD s 3-0 f w
  - run: XADD t MAXLEN = 2 * f w
    as: id26
  - XGROUP SETID u g ${id16}
  - XGROUP CREATE s g 0
  - XGROUP CREATECONSUMER s g a
  - XGROUP SETID u g 0 ENTRIESREAD 3
  - run: XADD t * f x
    as: id31
  - XREAD COUNT 3 STREAMS t u + 0-0
  - XADD s 4-2 f w
  - XRANGE s (4-2 (1-0
  - XREADGROUP GROUP g b STREAMS u >
  - XREADGROUP GROUP g b COUNT 3 STREAMS t >
  - XGROUP SETID t g 0 ENTRIESREAD 2
  - XREADGROUP GROUP g c STREAMS s >
  - XREVRANGE u ${id26} -
  - run: XADD s * f v
    as: id42
  - SET t v
  - COPY t u
  - XGROUP CREATE s g ${id42}
  - XTRIM u MAXLEN 4294967296
  - UNLINK t
  - XGROUP SETID s g 2-0
  - run: XADD u * f x
    as: id49
  - run: XADD u * f v
    as: id50
  - run: XADD s * f w
    as: id51
  - run: XADD s * f w
    as: id52
  - XREADGROUP GROUP g c NOACK STREAMS u >
  - XINFO CONSUMERS u g
  - XGROUP CREATE u g 0 ENTRIESREAD 2
  - XREADGROUP GROUP g c STREAMS u >
  - XACK s g 3-0
  - run: XADD u * f w
    as: id58
  - XINFO STREAM u FULL
  - run: XADD s * f v
    as: id60
  - XGROUP CREATE t g $ MKSTREAM ENTRIESREAD 3
  - XADD t 1-0 f w
  - XREVRANGE t 1-0 - COUNT 0
- resp: 2
  steps:
  - XADD s NOMKSTREAM 1-0 f v
- resp: 2
  steps:
  - run: XADD t MAXLEN ~ 0 * f w
    as: id1
  - XINFO GROUPS s
  - run: XADD t * f x
    as: id3
  - XINFO CONSUMERS t g
  - XGROUP CREATE t g 0 ENTRIESREAD 2
  - XADD t ${id1} f w
  - run: XADD t * f w
    as: id8
  - run: XADD t * f v
    as: id9
  - run: XADD s * f w
    as: id10
  - XSETID t ${id8}
  - XGROUP CREATE s g ${id10} ENTRIESREAD 1
  - XINFO STREAM s FULL COUNT 4
  - XINFO GROUPS t
  - run: XADD t MINID = 0-0 * f w
    as: id15
  - run: XADD s MINID ~ 0 * f x
    as: id16
  - run: XADD t * f x
    as: id17
  - XREADGROUP GROUP g b STREAMS s >
  - XGROUP SETID s g 0
  - XREADGROUP GROUP g a NOACK STREAMS t >
  - run: XREADGROUP GROUP g b NOACK STREAMS t >
    client: c1
  - run: XADD s MAXLEN ~ 4 * f w
    client: c1
    as: id22
  - XAUTOCLAIM t g a 0 0 COUNT 0 JUSTID
  - XINFO STREAM s FULL
  - run: XADD s NOMKSTREAM * f x
    client: c2
    as: id25
  - XGROUP SETID s g ${id16}
  - XINFO CONSUMERS s g
  - XGROUP SETID t g ${id25} ENTRIESREAD 3
  - run: XADD s * f v
    as: id29
  - run: XADD s * f w
    as: id30
  - run: XGROUP CREATECONSUMER t g a
    client: c2
  - XREADGROUP GROUP g b COUNT 4 STREAMS t >
  - XGROUP DESTROY s g
  - XGROUP CREATE s g 0 ENTRIESREAD 1
  - run: XADD t * f x
    as: id36
  - XREADGROUP GROUP g b STREAMS s t > >
  - run: XADD t * f w
    as: id38
  - run: XADD t * f v
    as: id40
  - XREADGROUP GROUP g a STREAMS t >
  - run: XADD t * f x
    as: id42
  - run: XADD t * f x
    as: id43
  - run: XGROUP SETID t g ${id16} ENTRIESREAD 1
    client: c2
- resp: 2
  steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XADD s 1-0 f w
  - XREADGROUP GROUP g c COUNT 1 STREAMS s >
  - XCLAIM s g a 0 1-0
  - XPENDING s g IDLE 9000000 - 0-0 0 b
  - XPENDING s g IDLE 0 - + 1
  - XTRIM s MAXLEN ~ 0
  - XCLAIM s g a 0 1-0 RETRYCOUNT 1
  - XADD s 1-1 v v e -27682187365961706
  - XREADGROUP GROUP g c COUNT 1 STREAMS s 1-1
  - XREADGROUP GROUP g c COUNT 2 STREAMS s >
  - XCLAIM s g a 0 1-1 1-1 TIME -5 JUSTID RETRYCOUNT 3 LASTID 1-1
  - XPENDING s g - 1-0 0 a
  - XPENDING s g
  - XINFO CONSUMERS s g
  - XCLAIM s g b 0 1-1
  - XPENDING s g - + 1
  - XCLAIM s g b 1800000 1-1 1-1 IDLE 7200000 RETRYCOUNT 0 JUSTID
  - XAUTOCLAIM s g c 0 0 COUNT 1 JUSTID
  - XADD s 2-0 f x e w -379619474647501065 x
  - XPENDING s
  - XAUTOCLAIM s g c 5400000 1-1
  - XPENDING s g
  - XAUTOCLAIM s g c 0 2-0 COUNT 2
  - XGROUP SETID s g 0
  - XCLAIM s g a 0 1-1 1-1 1-1 1-1 1-1 1-1 1-1 1-1 1-1 1-0 2-0 1-1 1-1 1-1 2-0 1-18446744073709551615 1-1 IDLE 7200000 JUSTID
  - XSETID s 2-0 ENTRIESADDED 2
  - XCLAIM s g b 0 1-1 1-1 FORCE
  - XREADGROUP GROUP g b STREAMS s >
  - XGROUP CREATECONSUMER s g c
  - XADD s 3-0 f xxxxxxx
  - XADD s 3-1 f x
  - XGROUP SETID s g 0 ENTRIESREAD 4
  - XRANGE s 0-0 +
  - XCLAIM s g c 0 1-1 2-0 IDLE 10800000 JUSTID
  - XTRIM s MINID ~ 3-1
  - XCLAIM s g b 1800000 1-1 IDLE 7200000 RETRYCOUNT 0 FORCE
  - XAUTOCLAIM s g b 0 0 JUSTID
  - XREADGROUP GROUP g c COUNT 2 STREAMS s >
  - XCLAIM s g b 9000000 3-1
  - run: XADD s * f w e xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
    as: id43
  - XPENDING s g
  - XCLAIM s g c 5400000 3-1 ${id43} IDLE 7200000 JUSTID
  - XCLAIM s g c 0 3-1 LASTID 3-1
  - XCLAIM s g b 1800000 3-1 TIME 4000000000000 FORCE
  - run: XADD s * f 1.5 e "\r\n"
    as: id49
  - XCLAIM s g b 5400000 3-1 RETRYCOUNT 0 JUSTID
  - XCLAIM s g b 0 3-1 3-1 RETRYCOUNT 3
  - run: XADD s * f x
    as: id52
  - run: XADD s * f v e x x w f w e "" d w f x e 70510734083492216 v v f 0 e "" d x f 6665862647 e x d x f 007 e x v v f w e -0 d w f x e "\x00" d ff f -59 24 "" d w f -24300255954046126 e "\r\n" d F f ""
    as: id53
  - XPENDING s g 2-1 + 1
  - XPENDING s g - 3-1 3 b
- resp: 2
  steps:
  - MULTI
- resp: 2
  steps:
  - XINFO HELP
- resp: 2
  steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XADD s 1-0 f v e x
  - XADD s 2-* f xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
  - XADD s 3-0 f w
  - XADD s NOMKSTREAM 4-0 f x
  - XREADGROUP GROUP g c STREAMS s >
  - XREADGROUP GROUP g b COUNT 3 STREAMS s >
  - XADD s 5-0 -9597341101981 w e 1.5
  - XREVRANGE s + 5-0
  - XREADGROUP GROUP g a COUNT 1 STREAMS s >
  - XREADGROUP GROUP g *-1 STREAMS s >
  - XAUTOCLAIM s g a 9000000 0 COUNT 1
  - XADD s 6-18446744073709551615 f w e w
  - XGROUP SETID s g 6-18446744073709551615
  - XAUTOCLAIM s g b 5400000 (6-0 COUNT 10
  - XADD s 9-0 f w e -27447137927337809 d v f 0 e 1728767 w w -124099 w e w -25026000191 v f 6 e w d x f v e w d x v w e 1.5 x x x v v x d "" f w e "\xff" d w w v e -130481866182987882 d -8419 f w w w d 007 f 007 -562455 w d v v w e 1477972707104 d v f v e w d w f x e v d x f 343 v x d w f "\x00" v x d w x v v w d 23 f "\r\n" e v d w f -263
  - XADD s 9-1 f v
  - XREVRANGE s 9-2 6-18446744073709551615
  - XREADGROUP GROUP g b COUNT STREAMS 7 s >
  - XTRIM s MAXLEN 8
  - XACK s g 1-0
  - XGROUP SETID s g 5-0
  - XAUTOCLAIM s g c 5400000 0 JUSTID
  - XACK s g 5-0
  - XACK s g 4-0
  - XREADGROUP GROUP g a COUNT 1 STREAMS s >
  - XAUTOCLAIM s g a 1800000 0
  - XADD s 10-0 f w e d v
  - XPENDING > s g 0-0 + 0
  - XADD s STREAMS s > NOMKSTREAM 9-2 f v -3894757490500324249 v d x
  - XADD s 9-2 f 510091654 e -76971373280829 d 273093204337 f v e v w w f w w -154330006215792 d 0 f v e v d x f w e -1584 x w f v e v d w f x e 007 d v f v e w d x f -12522030431 e x d 431266 f v e "" d F f w x w d v -510668993979363 -412584626936450894 e 524 d 19 f v e v d w v w e x d F x w 0 320007927880897911 d x f x e w d "" f v w "\r\n" d w w -45688063 007 w v w f F e w x x f x e x v v f "\x00" e w d 775268 765951016611 "\xff" e -278243250068433982 d 7 f -8 v -6846 d -279753583670383536
  - XTRIM s MINID = 0-0
  - XRANGE t - + COUNT COUNT 1
  - XADD s 10-0 f HELP w -31939354
  - XADD s 11-0 f v e v d v f "\x00" e -2885889522805974 d -551279238 f 0 e w d w f v e -14139246796927948 d -54393058393 f x x w d "" f LIMIT 1 x x w d w f -3284436947684631532 e -16057 d v f x e x d "\x00" f x e v d x f v e F d "\x00"
  - XREADGROUP GROUP g a COUNT 1 STREAMS s >
  - XAUTOCLAIM s g c 1800000 0 COUNT 1000 JUSTID
  - XAUTOCLAIM s g c 5400000 3-18446744073709551615
  - TYPE s
  - XGROUP CREATE u g 0 ENTRIESREAD ENTRIESREAD 10 10
  - XADD s 12-* f w e ""
  - XGROUP CREATE s g 0
  - XGROUP CREATE g 0 0 4294967296
  - XAUTOCLAIM s g c 0 12-0 COUNT 1 JUSTID
  - XACK s g 2-0 6-18446744073709551615
  - XADD s MINID ~ 2-0 12-1 f x e x
  - XTRIM s MAXLEN 5
  - XADD s 12-* f v e x
  - XREADGROUP GROUP g b STREAMS s 0
  - XREADGROUP GROUP g c STREAMS s >
  - XRANGE s (9-0 (0-0 COUNT 4
  - XREADGROUP GROUP g a STREAMS s >
  - XPENDING s g - + 10
  - XREADGROUP GROUP g a STREAMS s >
  - XREVRANGE s + (11-0
  - XREAD STREAMS s 12-2
  - XGROUP DELCONSUMER s g c
  - XREADGROUP GROUP g a COUNT 6 NOACK STREAMS s 9-0
  - XADD s 13-0 x 007 e w
  - XREADGROUP GROUP g b STREAMS s >
  - XREADGROUP GROUP g b COUNT 6 STREAMS s >
  - XREADGROUP GROUP g b NOACK s 9
  - XREADGROUP GROUP g c STREAMS s >
  - XTRIM s MAXLEN 4
  - XTRIM s MINID 14-0
  - XADD s 13-1 f v
  - XGROUP CREATE s g 0 1.5
- resp: 2
  steps:
  - XADD s 1-0 f v
  - DEL s
- resp: 2
  steps:
  - XADD "a\x00b" 1-0 f v
  - XADD t 0-1 f x RETRYCOUNT IDMP-DURATION 1
  - XGROUP CREATE s g 0 MKSTREAM
  - run: XADD "a\x00b" * f v =
    as: id4
  - XGROUP CREATE "a\x00b" "a b" 1-0 MKSTREAM
  - run: XADD "a\x00b" * f w
    as: id6
  - XREADGROUP GROUP "a b" a STREAMS "a\x00b" s > >
  - XGROUP CREATECONSUMER "a\x00b" "a b" a
  - run: XADD s * f w
    as: id9
  - XREADGROUP GROUP g a STREAMS s >
  - XTRIM s MINID ~ ${id9}
  - XADD 9 1 f x
  - XREADGROUP GROUP "a b" b COUNT 2 STREAMS "a\x00b" >
  - XDEL "a\x00b" 0-0 1-0
  - XGROUP CREATE 9 "a b" 0
  - XGROUP CREATE "a\x00b" a-name-that-is-longer-than-the-small-buffers-that-servers-keep-for-names 0
  - XGROUP CREATE "a\x00b" "a b" 2-0
  - XREVRANGE "a\x00b" ${id9} -
  - run: XADD 9 * f x
    as: id19
  - run: XADD "a\x00b" * f w
    as: id20
  - XGROUP SETID s "a b" 1-0
  - XGROUP CREATECONSUMER "a\x00b" a-name-that-is-longer-than-the-small-buffers-that-servers-keep-for-names a
  - XREADGROUP GROUP a-name-that-is-longer-than-the-small-buffers-that-servers-keep-for-names b COUNT 1 NOACK STREAMS "a\x00b" >
  - XGROUP CREATECONSUMER t "a b" a (
  - XAUTOCLAIM s g b 0 (${id20} COUNT COUNT 1 1
  - run: XADD 9 * f w
    as: id26
  - XTRIM 9 MAXLEN ~ 3
  - XINFO CONSUMERS 9 "a b"
  - run: XADD "a\x00b" * f w
    as: id29
  - XREADGROUP GROUP g a COUNT 2 STREAMS s 0
  - XINFO STREAM 9 FULL
  - run: XADD s * v
    as: id32
  - XREADGROUP GROUP "a b" b COUNT 3 STREAMS 9 CLAIM t > >
  - XTRIM s MINID = ${id29}
  - run: XADD s * f x
    as: id35
  - run: XADD s * f x
    as: id36
  - XINFO STREAM "a\x00b" FULL
  - XREADGROUP GROUP "a b" b STREAMS 9 >
  - XRANGE 9 1-1 -
- resp: 2
  steps:
  - XADD s 1-0 f v
  - EXISTS s
- resp: 2
  steps:
  - XGROUP CREATE s g 0 MKSTREAM
  - XGROUP CREATE t g 0-0 MKSTREAM
  - XADD t 1-0 f v
  - run: XADD s * f v
    as: id7
  - run: XADD s * f w
    as: id8
  - XREADGROUP GROUP g a COUNT 2 STREAMS s >
  - XTRIM s MAXLEN ~ 2
  - run: XADD t * f w
    as: id11
  - XACK t h 0-0 ${id11}
  - XGROUP DELCONSUMER t g c
  - XPENDING s h
  - run: XADD s NOMKSTREAM * f w
    as: id15
  - run: XADD s * f v
    as: id16
  - XLEN t
  - XLEN s
  - XREADGROUP GROUP g b COUNT 4 STREAMS t >
  - XPENDING s g
  - run: XADD s * f x
    as: id22
  - XTRIM t MINID 1-0
  - run: XADD s * f v
    as: id25
  - XSETID t ${id25}
  - run: XADD s * f w
    as: id27
  - XTRIM s MINID ~ ${id11} LIMIT 6
  - XTRIM s MAXLEN ~ 4 LIMIT 1
  - run: XADD s * f x
    as: id30
  - XREADGROUP GROUP g a STREAMS s >
  - DEL s t
  - run: XADD s * f x
    as: id34
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XREAD STREAMS s $
- resp: 2
  steps:
  - run: XADD s NOMKSTREAM * f x
    as: id1
  - run: XADD s * f v
    as: id2
  - XGROUP CREATE s h 0
  - run: XADD s * f x
    as: id4
  - XCLAIM s h a 0 ${id2} LASTID ${id4}
  - XRANGE s - 1-0
  - run: XADD s * f v
    as: id7
  - run: XADD t * v
    as: id8
  - XREADGROUP GROUP h a STREAMS s >
  - XRANGE s - + COUNT 2
  - run: XADD s CLAIM NOMKSTREAM * f f IDS IDS w
    as: id13
  - XPENDING s h 0 ${id2} 3
  - run: XADD s * f x
    as: id15
  - XCLAIM s h > 5400000 ${id7} LASTID ${id15}
  - XTRIM s MAXLEN ~ 3
  - run: XADD s * f v
    as: id18
  - XACK s h ${id7}
  - XREADGROUP GROUP h a STREAMS s >
  - XACK s h ${id2} ${id18} ${id18}
  - run: XADD s * f x
    as: id23
  - XREADGROUP GROUP h b STREAMS s >
  - XRANGE s = (${id23} + COUNT 3
  - XSETID s ${id23} MAXDELETEDID ${id4}
  - run: XADD s * f f x x
    as: id29
  - run: XADD s * f v
    as: id30
  - XCLAIM s h a 9000000 ${id23} FORCE
- resp: 2
  steps:
  - XADD s 1-2 f x
  - XADD s 2-0 f x
  - XGROUP CREATE s h 0 ENTRIESREAD 4
  - XREVRANGE s (3-0 0-0
  - XGROUP SETID s h 2-0
  - XTRIM s MINID ~ +1-2
  - XGROUP SETID s h 0-2
  - XINFO GROUPS s
  - XREVRANGE s + 1-3
  - XGROUP CREATE s g 0 MKSTREAM
  - XREADGROUP GROUP h b COUNT 2 STREAMS s 0-0
  - XADD s 3-0 f x
  - XREVRANGE s 1-0 2-0 COUNT 2
  - XADD s 3-1 f v
  - XREADGROUP GROUP h b STREAMS s >
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XLEN s
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XREAD BLOCK 1 STREAMS s 0-0
- resp: 2
  steps:
  - XGROUP CREATE s ~ 0 MKSTREAM (0-0
  - XGROUP CREATE s g 0 MKSTREAM ENTRIESREAD 0
  - XADD u 1-0 f LIMIT 1 x
  - XADD u
  - XADD s MINID 0-1 3-0 f v
  - XREADGROUP GROUP g a COUNT 1 STREAMS s >
  - XADD s 3-1 f x
  - XGROUP DESTROY s g
  - XGROUP CREATE s g 3-0 ENTRIESREAD 1
  - XADD s 4-0 f v
  - XREADGROUP GROUP g a NOACK STREAMS s >
  - XADD s 5-0
  - XAUTOCLAIM s g a 0 3-0
  - XGROUP CREATE s g $
  - XADD s 5-0 f x
  - XADD s 5-1 f w
  - XREADGROUP GROUP g b STREAMS s >
  - XREADGROUP GROUP g a (0-0 u >
  - XREADGROUP GROUP g b STREAMS s 5-0
  - XADD s 6-0 f w
  - XTRIM u 1-1-1
  - XTRIM s MINID ~ 3-0
  - XREADGROUP GROUP g a STREAMS s >
  - XGROUP DESTROY s g
  - XGROUP CREATE s g 0 ENTRIESREAD 5
  - XADD s 7-0 f w
  - XADD s 8-0 f w
  - XREVRANGE s + 1-0
  - XSETID s 8-0 MAXDELETEDID 6-0
  - XREADGROUP GROUP g b COUNT 7 STREAMS s >
  - XADD s 10-* f w FULL
  - XREADGROUP GROUP g a STREAMS s > -
  - XREADGROUP GROUP g a STREAMS u 3-1 COUNT 1
  - XREADGROUP GROUP g b COUNT 8 STREAMS s >
  - XGROUP CREATE s g 0 MKSTREAM
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a BLOCK 1 STREAMS s >
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - XCLAIM s g b 0 1-0 JUSTID
- resp: 2
  steps:
  - SET s v
  - XADD t 1-0 f v e v
  - XADD t 2-0 128578842630 -11341 e -0 d x f x e v v v f v e 007 d x f v v x -0 x f x 0 v d x f x e -0 d -71237025058354730 x w e x d v x -252526579 e x d -51223 x x e x d ff f w e w d w f -3901384709571 e "\r\n" -1052 w f x e v d w f x e 1.5 d w f 5051795649708 e w d v f w e "\r\n" d 5 f w e x
  - XDEL t 1 2-0 1-0 1-0 2-0 1-0 2-0
  - UNLINK s
  - XADD s 0-1 v x
  - XADD t NOMKSTREAM 1-* f 3224943002827137061
  - XDEL s 0-1
  - XGROUP CREATE u g 1-0 MKSTREAM
  - XADD s MINID 2-0 1-0 -4254855506 x e 1 d x
  - XGROUP CREATE t g 0
  - XADD s NOMKSTREAM 1-0 x v
  - XADD u 0-1 v w e x
  - XADD s 2-0 3836942295715747177 "\xff"
  - XGROUP CREATE s g 0 MKSTREAM
  - XGROUP SETID t g 2-0
  - XADD u 2760100119744528081-* f v e -788422660056560482
  - XADD s 3-0 0 w e w
  - XREADGROUP GROUP g b STREAMS s >
  - XRANGE u 2760100119744528081-0 1-0
  - XADD t NOMKSTREAM MAXLEN = 1 2-1 v x
  - XDEL t 1-1 2-0
  - XGROUP SETID u g 0
  - XADD s 3-1 f w
  - XADD t NOMKSTREAM 2-2 f xxxxxxxxxxxxxxx e w
  - XACK s g 3-0
  - XREADGROUP GROUP g a COUNT 1 STREAMS t 2-0
  - XTRIM s MINID 3-1
  - XREADGROUP GROUP g b STREAMS u >
  - XTRIM t MAXLEN ~ 1
  - XADD t NOMKSTREAM 5-2 f v e -0 d w
  - XDEL t 1-0 2-0 2-2 2-3 4-2 5-1 5-2
  - XADD s 4-1 f v e v d w f -184 e -28338 d -7633296 f x e 0 x x f w w x d -8029415376 f 80664 e v d x v x e x d w f v w x d x f w w v w v f ff e x
  - XADD t 5-3 f -0
  - XGROUP SETID u g 2760100119744528080-18446744073709551615 ENTRIESREAD 3
  - XGROUP SETID s g 0
  - XREADGROUP GROUP g a STREAMS s t u > > >
  - XGROUP SETID t g 5-3 ENTRIESREAD 7
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - XGROUP DELCONSUMER s g a
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - XAUTOCLAIM s g b 0 (0-1
- resp: 2
  steps:
  - XGROUP CREATE s "\x00" 0 MKSTREAM
  - XADD t 1-0 f v
  - run: XREAD STREAMS t 0-0
    client: c1
  - XGROUP CREATE t "\x00" 0
  - XGROUP CREATE "" 10 0
  - XADD "" 0-1 f x
  - XREADGROUP GROUP "\x00" b COUNT 1 STREAMS t >
  - XTRIM t MAXLEN ~ 0
  - run: XADD t 2-2 f x
    client: c2
  - XADD a-name-that-is-longer-than-the-small-buffers-that-servers-keep-for-names NOMKSTREAM 1 f v
  - run: XTRIM a-name-that-is-longer-than-the-small-buffers-that-servers-keep-for-names MAXLEN 0
    client: c1
  - XADD "" 1-0 f v
  - XADD t 2-3 f x
  - XGROUP CREATE s "\x00" 0
  - XREAD COUNT 2 STREAMS t 1-1
  - XADD a-name-that-is-longer-than-the-small-buffers-that-servers-keep-for-names 1-0 f v
  - XADD s 0-1 f w
  - XINFO GROUPS a-name-that-is-longer-than-the-small-buffers-that-servers-keep-for-names
  - run: XADD a-name-that-is-longer-than-the-small-buffers-that-servers-keep-for-names NOMKSTREAM 1-1 f x
    client: c2
  - XADD t 3-0 f x
  - XTRIM t MAXLEN ~ 2
  - run: XADD "" 2-1 f x
    client: c1
  - XGROUP DESTROY t "\x00"
  - XGROUP CREATE "" g 0
  - XREAD STREAMS t "" $ 0-0
  - XADD "" 2-2 f w
  - XADD a-name-that-is-longer-than-the-small-buffers-that-servers-keep-for-names 1-2 f v
  - XREADGROUP GROUP g a COUNT 5 STREAMS "" >
  - XADD a-name-that-is-longer-than-the-small-buffers-that-servers-keep-for-names 2-2 f x
  - XGROUP CREATECONSUMER "" g b
  - XADD a-name-that-is-longer-than-the-small-buffers-that-servers-keep-for-names 2-3 f w
  - XADD t 4-1 f v
  - XGROUP CREATE t "\x00" 0 ENTRIESREAD 4
  - XGROUP SETID "" g 0-1
  - XTRIM a-name-that-is-longer-than-the-small-buffers-that-servers-keep-for-names MAXLEN ~ 1
  - XGROUP CREATE a-name-that-is-longer-than-the-small-buffers-that-servers-keep-for-names g 0 ENTRIESREAD 4
  - XREADGROUP GROUP g b COUNT 3 STREAMS a-name-that-is-longer-than-the-small-buffers-that-servers-keep-for-names >
  - XREADGROUP GROUP g a COUNT 2 STREAMS "" >
  - XADD a-name-that-is-longer-than-the-small-buffers-that-servers-keep-for-names 12820330847113581-0 f v
  - run: XGROUP SETID "" g 2-1
    client: c1
  - XRANGE a-name-that-is-longer-than-the-small-buffers-that-servers-keep-for-names 0-0 (12820330847113581-0
  - XDEL s 2-3
  - XADD a-name-that-is-longer-than-the-small-buffers-that-servers-keep-for-names NOMKSTREAM 12820330847113582-0 f w
  - XADD t 5-0 f v
  - XADD t 6-0 f v
  - XADD t 7-0 f v
  - XADD t 8-0 f v
  - XADD t 9-0 f v
  - XADD t 10 f v
  - XADD t 11 f v
  - XADD t 12-0 f v
  - XADD t 13-0 f v
  - XADD t 14-0 f v
  - XADD t 15-0 f v
  - XREADGROUP GROUP "\x00" a COUNT 15 NOACK STREAMS t >
  - XADD s 0-2 f x
  - XINFO GROUPS ""
  - XREADGROUP GROUP g b COUNT 1 STREAMS a-name-that-is-longer-than-the-small-buffers-that-servers-keep-for-names >
- resp: 2
  steps:
  - XGROUP CREATE s g 0 MKSTREAM ENTRIESREAD 2
  - XADD t 1-2 f v v ""
  - XADD t 3-1 v F x v
  - UNLINK t t
  - XGROUP CREATE t g $ ENTRIESREAD 0
  - XADD s 0-1 v xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx 1.5 v
  - XREADGROUP GROUP g b COUNT 1 STREAMS s >
  - XACK s g 0-1
  - XADD s MAXLEN 1 0-2 "\r\n" x
  - XGROUP CREATE t g 1 MKSTREAM
  - SET t v
  - RENAME t t
  - UNLINK t
  - XADD s 2-2 v "" e ff d ""
  - XADD t 1-0 f x e x
  - XADD t 2-0 f 0 e x
  - XADD t 3-0 f xxxxxx e x
  - XGROUP CREATE t h 2-0
  - XADD t MAXLEN 3 4-0 f xx
  - XREADGROUP GROUP g a COUNT 3 STREAMS s 0-0
  - XREADGROUP GROUP h a NOACK STREAMS t >
  - XDEL s 2-2
  - XDEL t 2-0 4-0
  - XGROUP CREATE s h 0
  - XREAD STREAMS s 0-2
  - XADD s MINID ~ 1-0 3-0 f x e w v v
  - XDEL t 3-0
  - XREADGROUP GROUP h a STREAMS t s > >
  - XADD t 4-1 x v v ff d xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
  - XADD t 5-0 f x e w d v
  - XADD t 5-* f w e w d -18760455
  - RENAME t t
  - XREADGROUP GROUP h b STREAMS t >
  - RENAME t t
- resp: 2
  steps:
  - XGROUP CREATE t i 0 MKSTREAM
  - XREADGROUP GROUP i b STREAMS t >
  - XADD t 0-1 f x e w d v
  - XINFO STREAM t FULL
  - XREADGROUP GROUP i a COUNT 2 STREAMS t >
  - XADD t 1-0 f 0 w x
  - XGROUP CREATE s i 0-1 MKSTREAM
  - XCLAIM t i a 0 0-1 TIME 0 JUSTID
  - XCLAIM t i b 0 1-0 0-1 0-1 0-1 0-1
  - XADD s 1-* f w e v
  - XREADGROUP GROUP i a STREAMS s >
  - XADD s 1-* f v e w
  - XDEL s 2
  - XDEL t 1-0
  - XADD s 1-2 f v
  - XTRIM t MAXLEN ~ 0 LIMIT 0
  - XGROUP CREATECONSUMER t i b
  - XREADGROUP GROUP i b STREAMS t >
  - XAUTOCLAIM t i b 9000000 0 COUNT 1
  - XADD t 1-1 f v w w
  - XTRIM t MAXLEN ~ 0
  - XREADGROUP GROUP i a COUNT 4 STREAMS s >
  - XGROUP DELCONSUMER s i a
  - XGROUP DELCONSUMER t i a
  - XREADGROUP GROUP i a COUNT 4294967296 STREAMS t >
  - XADD t 3-1 f x e 5325926221162
  - XREADGROUP GROUP i a STREAMS t >
  - XADD s 3-1 f x
  - XADD t 4-0 f v
  - XADD s 3-2 f xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
  - XAUTOCLAIM t i b 0 + COUNT 2
  - XINFO GROUPS s
  - XGROUP CREATE s g 3-1 ENTRIESREAD 3
  - XCLAIM s h a 5400000 0-1 RETRYCOUNT 1
  - COPY s t REPLACE
- resp: 2
  steps:
  - XGROUP CREATE t h 0-1 MKSTREAM
  - XAUTOCLAIM u i a 0 1-0 COUNT 10
  - XADD t 1-0 f x
  - XGROUP CREATE u i 0 ENTRIESREAD 0 MKSTREAM
  - XADD u 0-* f w
  - XADD s 1-0 f w
  - XADD u 0-2 f v
  - XREADGROUP GROUP h a STREAMS t >
  - XADD s 1-1 f v
  - XGROUP SETID u i 0-1
  - XGROUP CREATE s i 0
  - XADD u 1-0 f v
  - XREADGROUP GROUP i a STREAMS s >
  - XREADGROUP GROUP h a COUNT 2 STREAMS t 1-0
  - XCLAIM t h a 1800000 1-0
  - XREADGROUP GROUP h a COUNT 2 STREAMS t s 0 0
  - XADD u 2-0 f v
  - XADD s 2-0 f v
  - XGROUP SETID s i $
  - XADD t 4 f x
  - XAUTOCLAIM s i a 0 0
  - XADD u 3-0 f x
  - XADD s 3-0 f w
  - XADD t 5-* f w
  - XAUTOCLAIM t h a 9000000 0-0 COUNT 3
  - XREADGROUP GROUP i a COUNT 3 STREAMS u >
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XREVRANGE s + - COUNT 1
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - XAUTOCLAIM s g b 0 0-0 JUSTID
- resp: 2
  steps:
  - XADD "" 1-0 f "" e "\r\n"
  - XDEL "" 1-0
  - XGROUP CREATE s g $ MKSTREAM
  - XADD a-name-that-is-longer-than-the-small-buffers-that-servers-keep-for-names 1-0 f x e -76867160679623
  - XGROUP CREATE "" "\r\n" 1-0
  - XPENDING a-name-that-is-longer-than-the-small-buffers-that-servers-keep-for-names "\x00" IDLE 0 1-0 + 4
  - XADD s 0-1 v w
  - XADD s 1-* f 007 e v
  - XGROUP CREATECONSUMER "" "\r\n" b
  - XPENDING "" "\r\n"
  - XDEL a-name-that-is-longer-than-the-small-buffers-that-servers-keep-for-names 0-0 1
  - XADD "" 2-* w x
  - XREADGROUP GROUP g a COUNT 3 STREAMS s >
  - XREADGROUP GROUP g b COUNT 2 STREAMS s 0
  - XGROUP CREATE a-name-that-is-longer-than-the-small-buffers-that-servers-keep-for-names "\x00" 0
  - XADD "" 2-1 f x v x d xx
  - XREADGROUP GROUP "\r\n" b COUNT 2 NOACK STREAMS "" >
  - XREADGROUP GROUP "\x00" a COUNT 1 STREAMS a-name-that-is-longer-than-the-small-buffers-that-servers-keep-for-names >
  - XADD s 1-* f 481413866
  - XREADGROUP GROUP g b COUNT 1 STREAMS s >
  - XREADGROUP GROUP "\r\n" b COUNT 3 STREAMS "" 0
  - XADD a-name-that-is-longer-than-the-small-buffers-that-servers-keep-for-names NOMKSTREAM 2-0 f v
  - XADD "" 2-2 f "" e -0
  - XDEL a-name-that-is-longer-than-the-small-buffers-that-servers-keep-for-names 1-0
  - XDEL a-name-that-is-longer-than-the-small-buffers-that-servers-keep-for-names 2-0
  - XADD s 2-0 f w e v
  - XREADGROUP GROUP "\x00" b COUNT 2 STREAMS a-name-that-is-longer-than-the-small-buffers-that-servers-keep-for-names >
  - XREADGROUP GROUP "\r\n" a STREAMS "" >
  - XADD a-name-that-is-longer-than-the-small-buffers-that-servers-keep-for-names 3-0 f 0
  - XREADGROUP GROUP "\r\n" b STREAMS "" 0
  - RENAME "" ""
  - XREADGROUP GROUP "\x00" b STREAMS a-name-that-is-longer-than-the-small-buffers-that-servers-keep-for-names >
  - XADD a-name-that-is-longer-than-the-small-buffers-that-servers-keep-for-names 4-0 v x e 1.5 d F
  - XPENDING s g - 1-1 4
  - XREADGROUP GROUP "\x00" a COUNT 2 STREAMS a-name-that-is-longer-than-the-small-buffers-that-servers-keep-for-names >
- resp: 2
  steps:
  - XGROUP CREATE u h 0 MKSTREAM ENTRIESREAD 1
  - XACK u g 0-0
  - run: XADD u * 752444438473667 w
    as: id3
  - XGROUP CREATECONSUMER u h b
  - XGROUP CREATE s h 0 MKSTREAM
  - run: XADD s * f 11088661537204650 e v
    as: id6
  - XGROUP CREATE t g 0 MKSTREAM
  - run: XADD u * f v e "" d x
    as: id8
  - run: XADD t * f x e 7897330131847965
    as: id9
  - XREAD STREAMS u ${id9}
  - XREADGROUP GROUP g a COUNT 0 STREAMS t >
  - XLEN s
  - run: XADD t MAXLEN 4 * f 1.5 w w d -0
    as: id14
  - run: XADD t * f x
    as: id15
  - XREADGROUP GROUP h b COUNT 1 STREAMS u s > >
  - run: XADD u * f x e x d 337377186944551
    as: id17
  - run: XADD s * f w e x
    as: id18
  - XDEL u ${id17}
  - XREADGROUP GROUP g a COUNT 3 STREAMS t ${id9}
  - XREADGROUP GROUP g b COUNT 4 STREAMS t >
  - XAUTOCLAIM u h b 0 0 JUSTID
- resp: 2
  steps:
  - XADD s MAXLEN ~ 1 LIMIT 1 1-0 f v
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - XPENDING s g - (0-1 1
- resp: 2
  steps:
  - XADD s 1-0 f v
  - TYPE s
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - XAUTOCLAIM s g b 0 0-0 COUNT 1
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XGROUP DESTROY s g
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - XCLAIM s g b 0 1-0 FORCE
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - XCLAIM s g b 0 1-0 TIME 1
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - XCLAIM s g b 0 1-0 RETRYCOUNT 1
- resp: 2
  steps:
  - XADD s MAXLEN 1 1-0 f v
- resp: 2
  steps:
  - XADD s MINID 1-0 1-0 f v
- resp: 2
  steps:
  - XADD s MAXLEN ~ 1 1-0 f v
- resp: 2
  steps:
  - XADD s 1-0 f v
  - RENAME s t
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XRANGE s - +
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XRANGE s - (0-1
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XREVRANGE s + -
- resp: 2
  steps:
  - XADD s 1-0 f v
  - COPY s t REPLACE
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XREAD STREAMS s +
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XINFO STREAM s FULL
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XRANGE s - + COUNT 1
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XTRIM s MAXLEN ~ 1 LIMIT 1
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XREAD COUNT 1 STREAMS s 0-0
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XGROUP SETID s g 0
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XGROUP SETID s g 0 ENTRIESREAD 1
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a NOACK STREAMS s >
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - XPENDING s g
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - XPENDING s g - + 1
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - XPENDING s g - + 1 a
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - XAUTOCLAIM s g b 0 0-0
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - XPENDING s g IDLE 0 - + 1
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - XCLAIM s g b 0 1-0 IDLE 0
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - XCLAIM s g b 0 1-0 LASTID 1-0
- resp: 2
  steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - XREADGROUP GROUP g a STREAMS s 0-0

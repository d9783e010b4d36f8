# Holds a replay of publication times to the figures in docs/performance.md, within about 2%. Each
# figure comes twice: for entries that appear at their date, and up to two hours later.
BEGIN {
  split("4.2 88 42.2 0.1 4.3 109 49.8 0.1", most)
}
{ print }
/^  (requests|per feed|per entry|missed) / {
  figure = ($1 == "per" ? $3 : $2) + 0
  if (figure > most[++seen] + 0) {
    print "  that is worse than the documented figure, which allows " most[seen]
    worse = 1
  }
}
END { exit worse || seen != 8 }

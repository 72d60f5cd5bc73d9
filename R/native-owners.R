# Finds which raw column each preprocessed column follows.

# The owners of columns that are made from the `sources` among others, which have these `owners`.
inherit_owners <- function(sources, owners) {
  is_single <- lengths(sources) == 1
  sources[is_single] <- owners[unlist(sources[is_single])]
  sources[!is_single] <- lapply(sources[!is_single], function(positions) {
    as.integer(unique(unlist(owners[positions])))
  })
  sources
}

# The column of `data` that `process` makes each column of `processed` from; NA if it is constant.
#
# Each processed column has a witness: a row in which it differs from the first row. Probe b gives
# the first row its witnesses' values in the columns whose position has bit b set. The probes in
# which a processed column changes then spell out its owner's position.
processed_owners <- function(process, data, processed) {
  if (is_sparse(data) || nrow(processed) != nrow(data)) {
    native_decline("its preprocessing drops rows or takes sparse data")
  }
  differs <- function(values, rows) {
    !vctrs::vec_equal(vctrs::vec_slice(values, rows), vctrs::vec_slice(values, 1L), na_equal = TRUE)
  }
  columns <- columns_at(processed, seq_len(ncol(processed)))
  witnesses <- vapply(
    columns,
    function(values) match(TRUE, differs(values, seq_len(nrow(data)))),
    1L
  )
  donors <- unique(c(1L, witnesses[!is.na(witnesses)]))
  bits <- 2^(seq_len(floor(log2(ncol(data))) + 1) - 1)
  probes <- take_rows(data, rep(donors, length(bits)))
  for (position in seq_len(ncol(data))) {
    rows <- unlist(lapply(bitwAnd(position, bits) > 0, function(taken) {
      if (taken) donors else donors^0
    }))
    values <- vctrs::vec_slice(column_values(data, position), rows)
    if (is.data.frame(probes)) probes[[position]] <- values else probes[, position] <- values
  }
  answers <- process(probes)
  vapply(
    seq_along(columns),
    function(position) {
      if (is.na(witnesses[position])) {
        return(NA_integer_)
      }
      values <- column_values(answers, position)
      rows <- match(witnesses[position], donors) + length(donors) * (seq_along(bits) - 1)
      owner <- as.integer(sum(bits[differs(values, rows)]))
      if (owner < 1 || owner > ncol(data)) {
        native_decline("its preprocessing mixes columns")
      }
      owner
    },
    integer(1)
  )
}

# What e1071 and kernlab share.

# Support `vectors` are training rows after `scaling`, and `recorded` are their outcomes. Dummies
# match no column of `X`, and are left out.
holds_vectors <- function(vectors, recorded, scaling, by_position, X, y) {
  if (!is.matrix(vectors) || !are_comparable(list(recorded, y))) {
    return(NA)
  }
  used <- spread(ncol(vectors), 8)
  scale <- function(position, values) {
    if (!isTRUE(scaling$scaled[position])) {
      return(values)
    }
    at <- sum(scaling$scaled[seq_len(position)])
    (values - scaling$x.scale[["scaled:center"]][[at]]) / scaling$x.scale[["scaled:scale"]][[at]]
  }
  scaled <- function() {
    names <- make.names(column_names(X))
    sources <- if (by_position) used else match(make.names(colnames(vectors))[used], names)
    known <- !is.na(sources)
    columns <- Map(scale, used[known], columns_at(X, sources[known]))
    vctrs::new_data_frame(stats::setNames(columns, used[known]))
  }
  columns <- stats::setNames(columns_at(vectors, used), used)
  holds_rows(list(columns = columns, y = recorded), scaled(), y)
}

# Carries conditional draws between R's columns and the core's numbers.
#
# A categorical sampler has a `pool`: its categories, in the type of its column.

# Each group's samplers with the `values` that the core draws: `code(pool)`.
core_samplers <- function(samplers, code) {
  lapply(samplers, function(group) {
    if (!is.null(group)) {
      lapply(group, function(sampler) {
        c(sampler, if (!is.null(sampler$pool)) list(values = as.double(code(sampler$pool))))
      })
    }
  })
}

# Whether the core can read `values` as they are.
has_codes <- function(values) {
  is.null(dim(values)) && typeof(values) %in% c("double", "integer", "logical")
}

pool_codes <- function(pool) {
  if (has_codes(pool)) unclass(pool) else seq_along(pool)
}

sampler_pools <- function(samplers) {
  lapply(samplers, lapply, `[[`, "pool")
}

with_pools <- function(batch, pools) {
  batch$segments <- lapply(batch$segments, function(segment) {
    c(segment, list(pools = pools[[segment$group[1]]]))
  })
  batch
}

# `draws` in the type of `column`: positions in `pool`, or without one the bare values.
drawn_values <- function(column, draws, pool) {
  if (!is.null(pool)) {
    return(vctrs::vec_slice(pool, draws))
  }
  if (anyNA(draws)) {
    draws[is.nan(draws)] <- NA
  }
  # Plain numbers are not copied.
  own <- attributes(unname(vctrs::vec_slice(column, 0L)))
  draws <- as.vector(draws, typeof(column))
  if (is.null(own)) draws else `attributes<-`(draws, own)
}

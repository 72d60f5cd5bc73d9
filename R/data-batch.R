# Builds the perturbed rows that the core asks for.
#
# A batch is a list of `rows` (NULL for whole copies of the data) and `segments`.
# Each segment is a run of the batch with its `group` or groups, its `donors` and, under
# conditional sampling, its `draws` and `pools` for each column.

# Returns `function(batch, use)`, which calls `use` on the batch in the container of `data`.
# `groups` lists each group's column positions.
batch_builder <- function(data, groups) {
  if (is.data.frame(data)) {
    frame_builder(data, groups)
  } else if (is_sparse(data)) {
    sparse_builder(data, groups)
  } else {
    matrix_builder(data, groups)
  }
}

segment_columns <- function(segment, groups) {
  unlist(groups[segment$group], use.names = FALSE)
}

segment_sizes <- function(batch) {
  vapply(batch$segments, function(segment) length(segment$donors), integer(1))
}

batch_rows <- function(batch, rows) {
  batch$rows %||% rep_len(seq_len(rows), sum(segment_sizes(batch)))
}

# Where each segment lies in its batch.
segment_positions <- function(batch) {
  ends <- cumsum(segment_sizes(batch))
  Map(seq.int, c(1L, ends[-length(ends)] + 1L), ends)
}

frame_builder <- function(data, groups) {
  columns <- frame_columns(data)
  # Whole copies differ in one group only, so their other columns are shared between batches.
  stacks <- list()
  stacks[[as.character(nrow(data))]] <- columns
  from_copies <- function(segment) {
    size <- as.character(length(segment$donors))
    if (is.null(stacks[[size]])) {
      stacks <<- utils::tail(stacks, 2)
      rows <- rep_len(seq_len(nrow(data)), length(segment$donors))
      stacks[[size]] <<- lapply(columns, vctrs::vec_slice, rows)
    }
    group <- segment_columns(segment, groups)
    replace(
      stacks[[size]],
      group,
      lapply(seq_along(group), function(member) {
        received(columns[[group[member]]], segment, member)
      })
    )
  }
  from_rows <- function(batch) {
    built <- lapply(columns, vctrs::vec_slice, batch$rows)
    positions <- segment_positions(batch)
    for (index in seq_along(positions)) {
      segment <- batch$segments[[index]]
      group <- segment_columns(segment, groups)
      for (member in seq_along(group)) {
        column <- group[member]
        values <- received(columns[[column]], segment, member)
        built[[column]] <- assign_rows(built[[column]], positions[[index]], values)
      }
    }
    built
  }
  function(batch, use) {
    built <- if (is.null(batch$rows)) from_copies(batch$segments[[1]]) else from_rows(batch)
    use(rebuild_frame(built, sum(segment_sizes(batch)), data))
  }
}

# The values of `column` that a segment's rows receive; it is the group's `member`-th.
received <- function(column, segment, member) {
  if (length(segment$draws) == 0) {
    return(vctrs::vec_slice(column, segment$donors))
  }
  drawn_values(column, segment$draws[[member]], segment$pools[[member]])
}

assign_rows <- function(column, positions, values) {
  if (length(positions) == vctrs::vec_size(column)) {
    return(values)
  }
  assigned <- vctrs::vec_assign(column, positions, values)
  if (isNamespaceLoaded("sparsevctrs") && sparsevctrs::is_sparse_vector(column)) {
    return(sparse_again(assigned))
  }
  assigned
}

# Assigning to a column of a sparse tibble leaves its sparse form as it was, and parsnip reads that.
# It has to stay sparse, since xgboost takes an absent value as missing and a stored zero as zero.
sparse_again <- function(column) {
  rebuild <- switch(
    typeof(column),
    integer = sparsevctrs::as_sparse_integer,
    double = sparsevctrs::as_sparse_double,
    identity
  )
  rebuild(c(column))
}

matrix_builder <- function(data, groups) {
  # Whole copies come in two sizes, which differ by one copy.
  stacks <- list()
  function(batch, use) {
    rows <- sum(segment_sizes(batch))
    if (!is.null(batch$rows)) {
      stacks <<- list()
      return(matrix_stack(data, groups, batch$rows)(batch, use))
    }
    size <- as.character(rows)
    if (is.null(stacks[[size]])) {
      stacks <<- utils::tail(stacks, 1)
      stacks[[size]] <<- matrix_stack(data, groups, batch_rows(batch, nrow(data)))
    }
    stacks[[size]](batch, use)
  }
}

# A builder for batches on these `rows`. R rewrites its matrix in place, unless `use` kept it.
matrix_stack <- function(data, groups, rows) {
  stack <- take_rows(data, rows)
  stale <- integer()
  function(batch, use) {
    for (column in stale[!stale %in% segment_columns(batch$segments[[1]], groups)]) {
      stack[, column] <<- data[, column]
    }
    positions <- segment_positions(batch)
    for (index in seq_along(positions)) {
      segment <- batch$segments[[index]]
      stale <<- segment_columns(segment, groups)
      for (member in seq_along(stale)) {
        # Taking the whole column first would leave a copy of it behind as garbage.
        values <- if (length(segment$draws) == 0) {
          data[segment$donors, stale[member]]
        } else {
          received(data[0, stale[member]], segment, member)
        }
        if (length(positions) == 1) {
          stack[, stale[member]] <<- values
        } else {
          stack[positions[[index]], stale[member]] <<- values
        }
      }
    }
    use(stack)
  }
}

sparse_builder <- function(data, groups) {
  by_row <- Matrix::t(data)
  # The stored entries of `rows` that are inside, or outside, the columns of `group`.
  entries <- function(rows, positions, group, inside) {
    index <- sparse_entries(by_row, rows)
    kept <- (by_row@i[index] + 1L) %in% group == inside
    counts <- by_row@p[rows + 1L] - by_row@p[rows]
    list(position = rep.int(positions, counts)[kept], index = index[kept])
  }
  function(batch, use) {
    rows <- batch_rows(batch, nrow(data))
    parts <- Map(
      function(segment, positions) {
        group <- segment_columns(segment, groups)
        Map(
          c,
          entries(rows[positions], positions, group, FALSE),
          entries(segment$donors, positions, group, TRUE)
        )
      },
      batch$segments,
      segment_positions(batch)
    )
    index <- unlist(lapply(parts, `[[`, "index"))
    use(Matrix::sparseMatrix(
      i = unlist(lapply(parts, `[[`, "position")),
      j = by_row@i[index] + 1L,
      x = by_row@x[index],
      dims = c(length(rows), ncol(data)),
      dimnames = list(NULL, colnames(data))
    ))
  }
}

most_batch_rows <- 2^17

# The most rows for one predict call. A model makes several copies of what it is given, and
# of its `outputs`.
batch_size <- function(data, outputs = 1) {
  max(2, min(floor(memory_budget() / 8 / (row_bytes(data) + 8 * outputs)), most_batch_rows))
}

# `predict(rows)` over `total` rows, at most `size` at a time. NULL stands for all rows.
in_batches <- function(predict, total, size) {
  count <- ceiling(total / size)
  if (count == 1) {
    return(predict(NULL))
  }
  # Interleaved, so that a run of incomplete rows cannot fill a batch.
  batches <- lapply(seq_len(count), seq.int, to = total, by = count)
  parts <- lapply(batches, function(rows) {
    on.exit(if (count > 4) free_batches())
    predict(rows)
  })
  vctrs::list_unchop(parts, indices = batches)
}

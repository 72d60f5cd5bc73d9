# Reads an mlr3 task.

# The task's `columns` for the rows in use, as a plain data frame.
task_frame <- function(task, columns) {
  plain_frame(task$data(cols = unique(columns)))
}

# The values of the columns with a `role`: a vector, a data frame of several, or NULL.
task_role <- function(task, role) {
  columns <- unlist(task$col_roles[role], use.names = FALSE)
  if (length(columns) > 0) task_values(task, columns)
}

task_values <- function(task, columns) {
  values <- task_frame(task, columns)
  if (ncol(values) == 1) values[[1]] else values
}

# A per-row argument's `value`, or the task's columns if it names some that are not `shown`.
task_argument <- function(value, task, shown) {
  is_hidden <- is.character(value) && all(value %in% task$col_info$id) && !all(value %in% shown)
  if (is_hidden) task_values(task, value) else value
}

# The offset in pfi's terms. With two classes mlr3's is about the positive one, and pfi's about a
# model's `second`. With more, mlr3 names a column for each class, and one that is absent is zero.
task_offset <- function(task, second) {
  offset <- task_role(task, "offset")
  if (is.null(offset) || task$task_type != "classif") {
    return(offset)
  }
  classes <- task$class_names
  if (length(classes) == 2) {
    return(if (identical(second, task$negative)) -offset else offset)
  }
  columns <- task_frame(task, task$col_roles$offset)
  vapply(
    paste0("offset_", classes),
    function(name) as.double(columns[[name]] %||% numeric(task$nrow)),
    numeric(task$nrow)
  )
}

check_task <- function(task) {
  loadNamespace("mlr3")
  if (is.null(task$backend)) {
    stop_pfi(
      "data",
      "This mlr3 task has not kept its data.",
      i = "Call {.fn resample} with {.code store_backends = TRUE}."
    )
  }
}

# The positive class of a `task` with two; otherwise NULL.
positive_class <- function(task) {
  if (inherits(task, "TaskClassif") && length(task$class_names) == 2) task$class_names[1]
}

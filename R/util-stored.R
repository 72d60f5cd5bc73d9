# Opens the method objects and results that any release saved. Each migration takes one format to
# the next. See "Stored objects" in docs/architecture.md.

format_version <- 2L

# `stored` is a method object or a result's `info`, and `kind` says which.
upgrade_stored <- function(stored, kind) {
  if (!is_whole(stored$format, 1, format_version)) {
    stop_pfi("format", "This object was saved by a later version of pfi: update the package.")
  }
  while (stored$format < format_version) {
    stored <- migrations[[stored$format]][[kind]](stored)
    stored$format <- stored$format + 1L
  }
  stored
}

method_from_format_1 <- function(object) {
  if (!is.null(object$adapter_options)) {
    held <- if ("estimator" %in% names(object)) "estimator" else "learner"
    options <- list(estimator = object[[held]], options = object$adapter_options)
    object[[held]] <- structure(options, class = "pfi_model_options")
  }
  object$recorded <- object$columns
  object$refits <- if (!is.null(object$refits)) {
    lapply(object$refits, function(refit) {
      list(estimator = refit$estimator, kept = names(object$columns) %in% refit$columns)
    })
  }
  if (!is.null(object$samplers)) {
    object$samplers$fits <- lapply(object$samplers$fits, lapply, function(fit) {
      if (!is.null(fit$model)) {
        return(c(fit, kind = "learner"))
      }
      targets <- max(1, length(object$samplers$descriptions[[fit$column]]$levels))
      terms <- seq_len(length(fit$coefficients) / targets)
      c(fit, list(kind = "ridge", terms = terms, means = list()))
    })
  }
  object[c("adapter_options", "columns")] <- NULL
  object
}

info_from_format_1 <- function(info) {
  scales <- c(
    loss = "loss increase",
    tree_loss = "loss increase for each tree",
    tree_errors = "standard errors across trees",
    sobol = "total Sobol index",
    raw_sobol = "total Sobol index, unnormalised"
  )
  info$scale <- names(scales)[match(info$scale, scales)]
  info$engine <- strsplit(info$engine, " and ", fixed = TRUE)[[1]]
  info$sobol_multiple <- switch(info$method, CFI = 2, LOCO = 1)
  info$no_interval <- if (info$method == "MDA") "shared_rows" else "whole_sample"
  info$losses$clipped_share <- 0
  info$tested <- list(name = "ttest", no_test = "whole_sample")
  if (!is.null(info$by_class)) {
    info$by_class <- list(importance = info$by_class, std_error = NA * info$by_class)
  }
  info$has_ratio <- NULL
  info
}

migrations <- list(list(method = method_from_format_1, info = info_from_format_1))

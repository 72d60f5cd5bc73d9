#' Options and limits
#'
#' Start with [pfi_importance()] or `vignette("pfi")`.
#'
#' @section Memory:
#' `options(pfi.memory_mb = 256)` is the working memory of a call, beyond its
#' input, model and result. A few vectors with one value per row come on top,
#' and a predict function is always allowed one copy of the data. What a predict
#' function allocates is estimated from the width of the data, not measured.
#' Folds, `MDA()`, `SAGE()` and the default test of `CFI()` and `LOCO()` also keep a
#' few numbers for each row and feature.
#'
#' @section Limits:
#' A call past one of these is refused before any feature is scored. All but the
#' first two are known only once the untouched rows have been predicted.
#'
#' | What | Most |
#' |---|---|
#' | Rows of `X` | 100 million |
#' | `n_permutations`, `n_orderings` | 1 million |
#' | Values kept in a result (features x losses x permutations, or x rows) | 500 million |
#' | Predictions for `n_permutations = Inf` through `predict()` | 10 billion |
#' | The same on a native engine | 1 trillion |
#' | Features or groups for `n_orderings = Inf`, without a closed form | 15 |
#' | Numeric columns plus categories in [cluster_features()] | 5,000 |
#'
#' @section Workers:
#' After `mirai::daemons(4)`, predict calls, folds and refits are spread over
#' the daemons, with the same results as in one process. Otherwise no process is
#' started. Native engines use threads instead, so they need no daemons.
#'
#' Each daemon first has to reproduce this process's predictions on some rows or,
#' for folds and refits, a fit on 200 rows. If one does not, the work stays here,
#' with a warning. It also stays here in a forked process, and with `sync = TRUE`.
#'
#' Each daemon needs pfi and the model's packages installed. It is sent the model
#' and the data once for each call, together with the global objects that your
#' functions name and the methods that you defined. It runs one thread, and has a
#' memory budget of its own. Its warnings, messages and errors are signalled in your
#' session.
#'
#' For a cluster, connect the daemons before the call:
#'
#' ```r
#' mirai::daemons(
#'   url = mirai::host_url(),
#'   remote = mirai::ssh_config(c("ssh://node1", "ssh://node2"))
#' )
#' ```
#'
#' `mirai::cluster_config()` does the same for Slurm and other schedulers. A
#' threaded BLAS is sized when R starts, so set `OPENBLAS_NUM_THREADS=1` or its
#' like before starting the daemons.
#'
#' @section Progress:
#' A progress bar appears after `getOption("cli.progress_show_after")` seconds.
#' Ctrl-C stops a run as soon as the current predict call returns.
#' @importFrom rlang %||%
#' @useDynLib pfi, .registration = TRUE
#' @keywords internal
"_PACKAGE"

# Timing, peak memory and tables.

# The median seconds of `run()` over as many runs as fit in about `budget` seconds. A slow
# first run stands alone; a quick one is only a warm-up.
seconds <- function(run, budget = 1.5, collect = TRUE) {
  once <- function() {
    started <- Sys.time()
    suppressMessages(suppressWarnings(run()))
    as.double(Sys.time() - started, units = "secs")
  }
  if (collect) {
    gc()
  }
  first <- once()
  if (first > 2 * budget) {
    return(first)
  }
  median(replicate(max(2, min(25, budget %/% first)), once()))
}

# The median seconds of each of `runs`, which take turns so that the machine's moods hit all alike.
# A run with a `scale` attribute stands for a job that many times as long.
race <- function(runs, turns = 3) {
  for (run in runs[vapply(runs, function(run) is.null(attr(run, "scale")), TRUE)]) {
    suppressMessages(suppressWarnings(run()))
  }
  timed <- function(run) seconds(run, 0.2, collect = FALSE) * (attr(run, "scale") %||% 1)
  gc()
  apply(do.call(rbind, replicate(turns, vapply(runs, timed, 1), simplify = FALSE)), 2, median)
}

resident_mb <- function(field = "VmRSS") {
  status <- "/proc/self/status"
  line <- if (file.exists(status)) grep(field, readLines(status), value = TRUE) else NA
  as.double(gsub("[^0-9]", "", line)) / 1024
}

# How far resident memory rises during `run()`, in MB. Needs Linux.
peak_mb <- function(run) {
  gc()
  if (file.exists("/proc/self/clear_refs")) {
    cat(5, file = "/proc/self/clear_refs")
  }
  before <- resident_mb()
  run()
  resident_mb("VmHWM") - before
}

milliseconds <- function(seconds) {
  ifelse(
    is.na(seconds),
    "",
    trimws(formatC(signif(1000 * seconds, 3), format = "fg", big.mark = ","))
  )
}

times <- function(ratio) paste0(signif(ratio, 3 - (ratio < 10) + (ratio < 2)), "x")

# Prints a Markdown table row by row, from what `measure` returns for each of the named `cases`.
report <- function(title, cases, measure) {
  line <- function(cells) cat("|", paste(cells, collapse = " | "), "|\n")
  cat("\n##", title, "\n\n")
  chosen <- grep(Sys.getenv("PFI_CASES"), names(cases), value = TRUE)
  for (name in chosen) {
    set.seed(1)
    cells <- c(Case = name, measure(cases[[name]]))
    if (name == chosen[1]) {
      line(names(cells))
      cat(strrep("|---", length(cells)), "|\n", sep = "")
    }
    line(cells)
  }
}

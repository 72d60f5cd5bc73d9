# Ways to write a table to a file and read it back, each with the libraries' defaults.
file_trips <- local({
  trip <- function(extension, write, read) {
    function(data) {
      path <- withr::local_tempfile(fileext = extension)
      write(data, path)
      read(path)
    }
  }
  write_base <- function(data, path) write.csv(data, path, row.names = FALSE)
  write_readr <- function(data, path) readr::write_csv(data, path, progress = FALSE)
  read_readr <- function(path) readr::read_csv(path, show_col_types = FALSE, progress = FALSE)
  write_table <- function(data, path) data.table::fwrite(data, path)
  read_table <- function(path) data.table::fread(path)
  write_sav <- function(data, path) haven::write_sav(data, path)
  list(
    "read.csv()" = trip(".csv", write_base, read.csv),
    "read.csv() with factors" = trip(".csv", write_base, function(path) {
      read.csv(path, stringsAsFactors = TRUE)
    }),
    "readr" = trip(".csv", write_readr, read_readr),
    "write.csv() and readr" = trip(".csv", write_base, read_readr),
    "readr and read.csv()" = trip(".csv", write_readr, read.csv),
    "data.table" = trip(".csv", write_table, read_table),
    "write.csv() and data.table" = trip(".csv", write_base, read_table),
    "readxl" = trip(".xlsx", function(data, path) writexl::write_xlsx(data, path), function(path) {
      readxl::read_xlsx(path)
    }),
    "Stata" = trip(".dta", function(data, path) haven::write_dta(data, path), function(path) {
      haven::read_dta(path)
    }),
    "SPSS" = trip(".sav", write_sav, function(path) haven::read_sav(path)),
    "SPSS with factors" = trip(".sav", write_sav, function(path) {
      haven::as_factor(haven::read_sav(path))
    })
  )
})

# The distinct forms in which the column `name` of `data` comes back, each in the table that its
# reader made, and named by the first trip that gives it.
returned_forms <- function(data, name) {
  forms <- lapply(file_trips, function(trip) trip(data))
  # These say only how Stata and SPSS display a column.
  shown <- function(form) structure(form[[name]], format.stata = NULL, format.spss = NULL)
  forms[!duplicated(lapply(forms, shown))]
}

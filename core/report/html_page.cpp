#include "core/report/html_page.h"

#include <algorithm>

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "core/base/text.h"

namespace ckptscope {
namespace {

constexpr std::string_view kPageStyle = R"(
body { font: 15px/1.45 system-ui, sans-serif; color: #1e2328; background: #fff;
       max-width: 920px; margin: 2em auto; padding: 0 1em; overflow-wrap: break-word; }
h1 { font-size: 1.4em; }
h2 { font-size: 1.15em; margin-top: 2em; border-bottom: 1px solid #d9dce0; }
.verdict { font-size: 1.15em; font-weight: 600; }
figure { margin: 1.5em 0; }
figcaption, .more { color: #646a71; margin-bottom: .5em; }
svg { max-width: 100%; height: auto; font: 12px system-ui, sans-serif; }
.sign { text-anchor: middle; pointer-events: none; fill: #646a71; }
.mark { font-weight: bold; fill: #000; stroke: #fff; stroke-width: 3px; paint-order: stroke; }
table { border-collapse: collapse; width: 100%; font-size: 14px; }
th, td { text-align: left; vertical-align: top; padding: .3em .8em .3em 0; border-bottom: 1px solid #e6e8eb; }
)";

}  // namespace

std::string HtmlText(std::string_view bytes) {
  return absl::StrReplaceAll(
      Printable(bytes),
      {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}});
}

HtmlPage::HtmlPage(std::string_view title)
    : html_(fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title>
<style>{1}</style>
<h1>{0}</h1>
)",
                        HtmlText(title), kPageStyle)) {}

void HtmlPage::Heading(std::string_view text) {
  html_ += fmt::format("<h2>{}</h2>\n", HtmlText(text));
}

void HtmlPage::Verdict(std::string_view text) {
  html_ += fmt::format("<p class=\"verdict\">{}</p>\n", HtmlText(text));
}

void HtmlPage::Paragraph(std::string_view text) {
  if (!text.empty()) html_ += fmt::format("<p>{}</p>\n", HtmlText(text));
}

void HtmlPage::Figure(std::string_view caption, std::string_view svg) {
  html_ +=
      fmt::format("<figure><figcaption>{}</figcaption>\n{}</figure>\n", HtmlText(caption), svg);
}

void HtmlPage::Table(std::initializer_list<std::string_view> columns,
                     std::span<const std::vector<std::string>> rows, size_t most_rows) {
  if (rows.empty()) return;
  html_ += "<table><tr>";
  for (const std::string_view column : columns)
    html_ += fmt::format("<th>{}</th>", HtmlText(column));
  for (const std::vector<std::string>& row : rows.first(std::min(rows.size(), most_rows))) {
    html_ += "</tr>\n<tr>";
    for (const std::string& cell : row) html_ += fmt::format("<td>{}</td>", HtmlText(cell));
  }
  html_ += "</tr></table>\n";
  if (rows.size() > most_rows)
    html_ += fmt::format("<p class=\"more\">The table leaves out {}.</p>\n",
                         Counted(std::ssize(rows.subspan(most_rows)), "more row"));
}

std::string HtmlPage::Finish() && { return std::move(html_) + "</html>\n"; }

}  // namespace ckptscope

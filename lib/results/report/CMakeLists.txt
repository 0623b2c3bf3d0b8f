ptxtune_module(report COLD USES base stats formats)

# The HTML report is one offline file, so its style, its scripts and the charting library are compiled in.
find_file(CHARTJS_FILE chart.min.js PATHS /usr/share/javascript/chart.js /usr/share/nodejs/chart.js/dist)
if(NOT CHARTJS_FILE)
  message(FATAL_ERROR "Chart.js 3 was not found. Install libjs-chart.js, or pass -DCHARTJS_FILE=PATH/chart.min.js.")
endif()

ptxtune_embed(ptxtune_report kChartLicence page/chartjs-licence.txt)
ptxtune_embed(ptxtune_report kChartLibrary ${CHARTJS_FILE})
ptxtune_embed(ptxtune_report kPageStyle page/style.css)
ptxtune_embed(ptxtune_report kPageLayout page/layout.html)
ptxtune_embed(ptxtune_report kPageScript page/model.js page/charts.js page/limits.js page/table.js page/heat_map.js page/main.js)

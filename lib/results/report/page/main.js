for (const place of document.querySelectorAll(".objective")) place.textContent = run.objective.label;
// A part with nothing to show stays hidden.
const candidateTable = run.entries.length > 0 ? new CandidateTable() : undefined;
if (ranked.length > 0) {
  styleCharts();
  if (varying.length > 1) setUpHeatMap(candidateTable);
  drawRanking();
  if (run.roofline) drawRoofline(run.roofline);
  if (run.frontier.length > 0 && ranked.length > 1) drawFrontier();
  if (varying.length > 0) drawDimensions();
  if (ranked.length > 1) drawSearch();
}

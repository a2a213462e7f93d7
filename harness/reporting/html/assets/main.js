// Unpack the data, and start each part.

async function start() {
  setUpTheme();
  byId("waiting").textContent = "Loading…";
  const data = await unpack("overview");
  for (const list of [data.models, data.cases]) list.forEach((item, at) => (item.index = at));
  setUpTables();
  byId("explorer").hidden = false;
  showCostChart(data.models);
  showTrendChart(data.models, data.trend);
  await new Explorer(data).layOut();
  byId("waiting").hidden = true;
}

start().catch((error) => {
  byId("waiting").textContent = `This browser could not show the rest of the report: ${error}`;
  throw error;
});

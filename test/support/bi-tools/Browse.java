import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;

/** Browses each JDBC URL as a BI tool does, and prints a line for each call. */
class Browse {
  public static void main(String[] urls) throws SQLException {
    for (var url : urls) {
      try (var connection = DriverManager.getConnection(url, "me", "")) {
        var meta = connection.getMetaData();
        var db = connection.getCatalog();
        print("catalogs", meta.getCatalogs(), "TABLE_CAT");
        print("tables", meta.getTables(db, null, "%", new String[] {"TABLE", "VIEW"}), "TABLE_NAME");
        print(
            "columns",
            meta.getColumns(db, null, "weekly\\_fees", "%"),
            "COLUMN_NAME",
            "DATA_TYPE",
            "ORDINAL_POSITION");
        print("decimal", meta.getColumns(db, null, "loans", "fee"), "COLUMN_SIZE", "DECIMAL_DIGITS");
        print("keys", meta.getPrimaryKeys(db, null, "loans"), "COLUMN_NAME");
        print("indexes", meta.getIndexInfo(db, null, "loans", false, true), "INDEX_NAME");
        print("identifier", meta.getBestRowIdentifier(db, null, "loans", 0, true), "COLUMN_NAME");
        print("imported", meta.getImportedKeys(db, null, "loans"));
        print("exported", meta.getExportedKeys(db, null, "loans"));
        print("procedures", meta.getProcedures(db, null, "%"));
        print("functions", meta.getFunctions(db, null, "%"));
        var query = connection.prepareStatement("SELECT SUM(fees) / 2 half FROM loans WHERE id < ?");
        query.setQueryTimeout(60);
        query.setInt(1, 3);
        print("query", query.executeQuery(), "half");
      }
    }
  }

  private static void print(String call, ResultSet rows, String... columns) throws SQLException {
    var found = new ArrayList<String>();
    while (rows.next()) {
      var cells = new ArrayList<String>();
      for (var column : columns) {
        cells.add(rows.getString(column));
      }
      found.add(String.join(" ", cells));
    }
    System.out.println(call + " " + found);
  }
}
